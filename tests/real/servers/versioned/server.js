// A server with no signal handler. support/deploys.py says what it answers.
const http = require("node:http");

const { VERSION, HOST, PORT, WARM_MS } = process.env;
const readyAt = Date.now() + Number(WARM_MS);

http
  .createServer((request, response) => {
    const url = new URL(request.url, "http://localhost");
    const isReady = Date.now() >= readyAt;
    response.statusCode = isReady ? 200 : 503;
    setTimeout(() => response.end(VERSION), Number(url.searchParams.get("ms")));
  })
  .listen(Number(PORT), HOST);
