// SPDX-License-Identifier: Apache-2.0
#include "http/handlers.h"
#include "http/sockets.h"

namespace keelson::test {
namespace {

std::string Bytes(std::initializer_list<unsigned char> bytes) {
  return {bytes.begin(), bytes.end()};
}

std::string CloseFrame(int code) {
  return Bytes(
      {0x88, 2, static_cast<unsigned char>(code >> 8), static_cast<unsigned char>(code & 0xff)});
}

// A client that has opened a WebSocket to a feed.
struct WebSocketSession {
  explicit WebSocketSession(bool binary = false)
      : listener(Ok(http::Listener::Create(feed.Handler("", {{.binary = binary}})))),
        client(listener.address().port) {
    // The key and its answer are the example in RFC 6455.
    client.Write(
        "GET / HTTP/1.1\r\nHost: h\r\nConnection: keep-alive, UPGRADE\r\nUpgrade: WebSocket\r\n"
        "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n");
    const std::string head = client.ReadHead();
    REQUIRE(head.starts_with("HTTP/1.1 101 "));
    REQUIRE(head.ends_with("Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n"));
  }

  Feed feed;
  http::Listener listener;
  RawSocket client;
};

TEST_CASE("each piece of a stream is one WebSocket message, and its end a close") {
  WebSocketSession session;
  const std::pair<std::size_t, std::string> heads[] = {
      {125, Bytes({0x81, 125})},
      {126, Bytes({0x81, 126, 0, 126})},
      {65535, Bytes({0x81, 126, 255, 255})},
      {65536, Bytes({0x81, 127, 0, 0, 0, 0, 0, 1, 0, 0})}};
  for (const auto& [size, head] : heads) {
    session.feed.Push(std::string(size, 'x'));
    CHECK((session.client.Read(head.size() + size) == head + std::string(size, 'x')));
  }
  session.feed.Push("", {http::Stream::Next::kEnd});
  CHECK(session.client.ReadToEnd() == CloseFrame(1000));
}

TEST_CASE("a binary WebSocket sends binary messages, and says when the listener stops") {
  WebSocketSession session(/*binary=*/true);
  session.feed.Push("x");
  CHECK(session.client.Read(3) == Bytes({0x82, 1, 'x'}));
  session.listener.Stop();
  CHECK(session.client.ReadToEnd() == CloseFrame(1001));
}

TEST_CASE("a ping is answered, and a client's message is ignored") {
  WebSocketSession session;
  for (const char byte :
       Bytes({0x81, 0x81, 0, 0, 0, 0, 'm', 0x89, 0x82, 1, 2, 3, 4, 'h' ^ 1, 'i' ^ 2})) {
    session.client.Write({&byte, 1});
  }
  CHECK(session.client.Read(4) == Bytes({0x8a, 2, 'h', 'i'}));
}

TEST_CASE("a close, a bad frame or a long frame from the client ends the stream") {
  const std::pair<std::string, int> cases[] = {
      {Bytes({0x88, 0x80, 0, 0, 0, 0}), 1000},
      {Bytes({0x81, 0x00}), 1002},              // Not masked.
      {Bytes({0x83, 0x80, 0, 0, 0, 0}), 1002},  // No such opcode.
      {Bytes({0x89, 0xfe, 0, 126}), 1002},      // Too long for a ping.
      {Bytes({0x82, 0xff, 0, 0, 0, 0, 0, 1, 0, 1}), 1009},
      {Bytes({0x82, 0xff, 255, 255, 255, 255, 255, 255, 255, 255}), 1009}};
  for (const auto& [frame, code] : cases) {
    WebSocketSession session;
    session.client.Write(frame);
    CHECK(session.client.ReadToEnd() == CloseFrame(code));
    CHECK(session.feed.destroyed.Await(1));
  }
}

TEST_CASE("an upgrade with no valid handshake is refused") {
  Feed feed;
  const auto listener = Ok(http::Listener::Create(feed.Handler("", http::WebSocketUpgrade{})));
  CHECK(Fetch(*TransportTo(listener), {.headers = {{"Upgrade", "websocket"}}}) ==
        "400 the request is not a WebSocket 13 handshake\n");
}

}  // namespace
}  // namespace keelson::test
