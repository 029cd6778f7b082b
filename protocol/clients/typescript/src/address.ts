/** An address beneath the server's, which may be a path of a proxy, with or without its last slash. */
export function beneath(server: string | URL, name: string) {
  const url = new URL(server);
  return new URL(url.pathname.replace(/\/?$/, `/${name}`), url);
}

export const socketAddress = (server: string | URL) => beneath(server, "ws").href.replace(/^http/, "ws");
