import { connect } from 'node:net';

const probeWithinMs = 1_000;

/** The best that can be said of the broker while no node is there to use it. */
export function acceptsConnections(brokerUrl: string): Promise<boolean> {
  const { hostname, port, protocol } = new URL(brokerUrl);
  const defaultPort = protocol.startsWith('redis') ? 6379 : 5432;
  return new Promise((resolve) => {
    const socket = connect({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port) || defaultPort });
    const conclude = (up: boolean) => (): void => {
      socket.destroy();
      resolve(up);
    };
    socket.setTimeout(probeWithinMs, conclude(false)).on('connect', conclude(true)).on('error', conclude(false));
  });
}
