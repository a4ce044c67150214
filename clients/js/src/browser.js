// The only file that touches the browser: its sockets, clock and timers.

/** @import { Platform } from "./connection.js" */

/**
 * @param {string | URL | null | undefined} address
 * @param {Pick<Location, "protocol" | "host"> | undefined} page
 */
export function socketURL(address, page) {
  const text = String(address || (page?.host ?? ""));
  if (text === "") throw new TypeError("connect needs an address, since this is not a page from a server");
  const url = text.includes("://") ? text : `${page?.protocol === "https:" ? "wss" : "ws"}://${text}`;
  if (!/^(ws|http)s?:/.test(url)) throw new TypeError(`"${text}" is not host:port, or a ws:// or wss:// URL`);
  return url.replace(/^http/, "ws");
}

/**
 * @param {string} address a WebSocket URL
 * @returns {Platform}
 */
export function browserPlatform(address) {
  return {
    address,
    now: () => performance.now() / 1000,
    after: (seconds, work) => setTimeout(work, 1000 * seconds),
    random: Math.random,
    report: (error) => console.error(error),
    dial({ opened, received, ended }) {
      const socket = new WebSocket(address, "deemster");
      socket.binaryType = "arraybuffer";
      socket.onopen = opened;
      socket.onclose = ended;
      socket.onmessage = ({ data }) => typeof data !== "string" && received(new Uint8Array(data));
      return {
        send(message) {
          if (socket.readyState === WebSocket.OPEN) socket.send(/** @type {Uint8Array<ArrayBuffer>} */ (message));
        },
        close() {
          socket.onopen = socket.onclose = socket.onmessage = null;
          socket.close();
        },
      };
    },
  };
}
