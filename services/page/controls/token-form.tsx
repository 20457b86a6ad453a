import type { JSX } from 'preact';
import { setToken, token } from '../connection/token.ts';

export function TokenForm(): JSX.Element {
  return (
    <form
      class="card token"
      aria-labelledby="token"
      onSubmit={(event) => {
        event.preventDefault();
        setToken(String(new FormData(event.currentTarget).get('token')).trim());
      }}
    >
      <h2 id="token">This network needs its token</h2>
      <p class="hint">Whoever started the network has it. It is kept until you close this tab.</p>
      <label class="field">
        Token
        <input name="token" type="password" autocomplete="off" required />
      </label>
      <button type="submit" class="button primary">
        Open
      </button>
      <div role="alert">{token.value && <p class="notice bad">That is not the token.</p>}</div>
    </form>
  );
}
