import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "./programs.js";
import { until } from "./until.js";

/** A reverse proxy that serves `upstream` under `path`, and a host's own page, with the chat in it, at `/`. */
export async function startNginx(path, upstream) {
  const program = findProgram("nginx");
  const folder = await mkdtemp(join(tmpdir(), "mountbus-nginx-"));
  const port = await freePort();
  const temporaryPaths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (use) => `${use}_temp_path ${use};`,
  );
  await writeFile(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; error_log stderr crit;
    events {}
    http {
      access_log off; ${temporaryPaths.join(" ")}
      server {
        listen 127.0.0.1:${port};
        location = / {
          default_type text/html;
          return 200 '<link rel=icon href=data:,><script type=module src=${path}mountbus-chat.js></script><mountbus-chat>';
        }
        location ${path} {
          proxy_pass ${new URL("/", upstream)};
          proxy_http_version 1.1;
          proxy_set_header Host $http_host;
          proxy_set_header Upgrade $http_upgrade;
          proxy_set_header Connection $http_connection;
          proxy_buffering off;
        }
      }
    }`,
  );
  const nginx = spawn(program, ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], {
    // nginx has its own meaning for $NGINX.
    env: {},
    stdio: "inherit",
  });
  const exited = once(nginx, "exit");
  const url = `http://127.0.0.1:${port}${path}`;
  await until(() => fetch(url).catch(() => false), "nginx to listen");

  async function stop() {
    nginx.kill();
    await exited;
    await rm(folder, { recursive: true });
  }
  return { url, stop };
}

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address();
  await once(listener.close(), "close");
  return port;
}
