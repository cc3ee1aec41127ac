// SPDX-License-Identifier: Apache-2.0
#include "http/bad_servers.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "http/sockets.h"
#include "support/check.h"

namespace keelson::test {
namespace {

constexpr char kStatusLine[] = "HTTP/1.1 200 OK\r\n";

// Answers with `start`, and then with `piece` until the client hangs up.
RawServer::Script AnswerForEver(const std::string& start, const std::string& piece) {
  return [=](RawSocket& client) {
    client.ReadHead();
    client.Write(kStatusLine + start);
    while (!piece.empty() && client.Write(piece)) continue;
  };
}

}  // namespace

void CheckGuardsAgainstBadServers(const MakeTransport& make) {
  const auto read = [&](const RawServer& server,
                        const Context& ctx) -> absl::StatusOr<std::string> {
    const auto reply = Ok(make({.url = server.url(), .max_header_bytes = 64 << 10}))->Send(ctx, {});
    if (!reply.ok()) return reply.status();
    return (*reply)->ReadAll(ctx, 1 << 20);
  };
  const std::string block(4096, 'x');

  SECTION("a body with no end is given up at the limit, however it is framed") {
    for (const auto& script :
         {AnswerForEver("Content-Length: 999999999999\r\n\r\n", block),
          AnswerForEver("Connection: close\r\n\r\n", block),
          AnswerForEver("Transfer-Encoding: chunked\r\n\r\n", "1000\r\n" + block + "\r\n")}) {
      CHECK(MessageOf(read(RawServer({script}), TestContext())) ==
            "error: the response is longer than the limit of 1048576 bytes");
    }
  }
  SECTION("headers are taken up to their limits, and no further") {
    const auto answer = [&](const std::string& headers) {
      return read(RawServer({AnswerForEver(headers + "Content-Length: 0\r\n\r\n", "")}),
                  TestContext());
    };
    std::string many;
    for (int i = 0; i < 1999; ++i) many += "H" + std::to_string(i) + ": v\r\n";
    CHECK_OK(answer(many));
    CHECK(absl::IsResourceExhausted(answer(many + "More: v\r\n").status()));
    CHECK_OK(answer("H: " + std::string(63 << 10, 'v') + "\r\n"));
    CHECK(absl::IsResourceExhausted(answer("H: " + std::string(64 << 10, 'v') + "\r\n").status()));
  }
  SECTION("a drip of bytes, in the head or in the body, does not put off the deadline") {
    for (const std::string start : {"H: ", "Content-Length: 999999\r\n\r\n"}) {
      const RawServer server({[&](RawSocket& client) {
        client.ReadHead();
        client.Write(kStatusLine + start);
        const Context ctx = TestContext();
        while (client.Write("x") && ctx.Sleep(absl::Milliseconds(5)).ok()) continue;
      }});
      CHECK(absl::IsDeadlineExceeded(
          read(server, Context().WithTimeout(absl::Milliseconds(200))).status()));
    }
  }
  SECTION("compression is neither asked for nor undone") {
    // A hundred times "a".
    const std::string gzip(
        "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x4b\x4c\xa4\x3d\x00\x00\x64\x7a\x70\xaf\x64\x00"
        "\x00\x00",
        24);
    std::string request;
    CHECK(Ok(read(RawServer({[&](RawSocket& client) {
                    request = absl::AsciiStrToLower(client.ReadHead());
                    client.Write(std::string(kStatusLine) +
                                 "Content-Encoding: gzip\r\nContent-Length: 24\r\n\r\n" + gzip);
                  }}),
                  TestContext())) == gzip);
    CHECK(request.starts_with("get / "));
    CHECK_FALSE(absl::StrContains(request, "accept-encoding"));
  }
}

}  // namespace keelson::test
