// A node that starts quickly and has no shutdown code: SIGTERM ends it in mid-request.
// Like the Spring Boot example, it answers /health at once and /work?ms=N after N ms.
const http = require("node:http");

http
  .createServer((request, response) => {
    const url = new URL(request.url, "http://localhost");
    const body = url.pathname === "/work" ? "done\n" : "ok\n";
    request.resume();
    setTimeout(() => response.end(body), Number(url.searchParams.get("ms")));
  })
  .listen(process.env.SERVER_PORT, "127.0.0.1");
