import type { NodeSettings } from '../../shared/control/node-process.ts';
import type { NodeId } from '../../shared/model/network.ts';
import { type BlackHole, LinkProxy } from './link-proxy.ts';

export type ProxiedLink = 'database' | 'broker';

/** A TCP proxy for each node's connections to its database and its broker. A node's second process gets none. */
export class LinkProxies {
  readonly #proxies = new Map<NodeId, Record<ProxiedLink, LinkProxy>>();

  async route(settings: NodeSettings): Promise<NodeSettings> {
    if (this.#proxies.has(settings.id)) return settings;
    const [database, broker] = [new LinkProxy(settings.databaseUrl), new LinkProxy(settings.broker.url)];
    this.#proxies.set(settings.id, { database, broker });
    return {
      ...settings,
      databaseUrl: await database.listen(),
      broker: { ...settings.broker, url: await broker.listen() },
    };
  }

  blackHole(node: NodeId, link: ProxiedLink): BlackHole {
    const proxies = this.#proxies.get(node);
    if (!proxies) throw new Error('To black-hole a link, start the network with { proxies: true }.');
    if (!Object.hasOwn(proxies, link)) throw new Error(`A link is "database" or "broker", not ${link}.`);
    return proxies[link].blackHole();
  }

  heal(): void {
    for (const proxy of this.#all()) proxy.heal();
  }

  close(): void {
    for (const proxy of this.#all()) proxy.close();
  }

  #all(): LinkProxy[] {
    return [...this.#proxies.values()].flatMap(Object.values);
  }
}
