// Holds requests until the test releases them. See support/held.py.
const fs = require("node:fs");
const http = require("node:http");
const http2 = require("node:http2");
const https = require("node:https");
const { parseArgs } = require("node:util");

const { values: flags } = parseArgs({
  options: {
    host: { type: "string" },
    port: { type: "string" },
    tls: { type: "boolean" },
    http2: { type: "boolean" },
    "close-on-term": { type: "boolean" },
  },
});

function hold(response) {
  fs.writeFileSync("holding", "");
  const timer = setInterval(() => {
    if (fs.existsSync("release")) {
      clearInterval(timer);
      response.end("done\n");
    }
  }, 10);
}

function answer(request, response) {
  request.resume();
  switch (request.url) {
    case "/held":
      return hold(response);
    case "/stream":
      response.write("first part\n");
      return hold(response);
    case "/large":
      // More than the kernel will buffer, so the rest is lost with this process.
      response.end("x".repeat(32 << 20) + "done\n");
      return fs.writeFileSync("holding", "");
    default:
      return response.end("ok\n");
  }
}

function createServer() {
  if (!flags.tls) {
    return (flags.http2 ? http2 : http).createServer(answer);
  }
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => fs.readFileSync(name));
  const create = flags.http2 ? http2.createSecureServer : https.createServer;
  return create({ key, cert, minVersion: "TLSv1.3" }, answer);
}

const server = createServer();
// Only the client ends an idle connection.
server.keepAliveTimeout = 0;
server.listen(flags.port, flags.host);
if (flags["close-on-term"]) {
  process.on("SIGTERM", () => server.close());
}
