interface Policy {
  createHTML(html: string): string;
  createScriptURL(url: string): string;
}

declare const trustedTypes: { createPolicy(name: string, rules: Policy): Policy } | undefined;

const asItIs: Policy = { createHTML: (html) => html, createScriptURL: (url) => url };

/** Passes the content security policy. It is only for what was built into the page, never for a user's text. */
export const builtIn = typeof trustedTypes === 'undefined' ? asItIs : trustedTypes.createPolicy('built-in', asItIs);
