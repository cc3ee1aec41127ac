// SPDX-License-Identifier: Apache-2.0
#include "client/scripted_server.h"
#include "http/handlers.h"
#include "http/sockets.h"
#include "keelson/client/remote_pod.h"
#include "keelson/http/websocket.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

// Sends its bytes one at a time and ends. What it is sent goes to `heard`.
class RecitingTunnel final : public http::Tunnel {
 public:
  RecitingTunnel(std::string bytes, Next::Step ending, std::string* heard)
      : bytes_(std::move(bytes)), ending_(ending), heard_(heard) {}

  void Start(std::function<void()> /*wake*/) override {}
  Next Read(const Context& /*ctx*/, std::string& out) override {
    if (sent_ == bytes_.size()) return {ending_};
    out += bytes_[sent_++];
    return {Next::kMore};
  }
  Intake Write(std::string& in, bool /*last*/) override {
    if (heard_ != nullptr) *heard_ += in;
    in.clear();
    return Intake::kReady;
  }

 private:
  std::string bytes_;
  std::size_t sent_ = 0;
  Next::Step ending_;
  std::string* heard_;
};

std::shared_ptr<http::Handler> Reciter(const std::string& bytes,
                                       http::Stream::Next::Step ending = http::Stream::Next::kEnd,
                                       std::string* heard = nullptr) {
  return HandlerOf([=](const Context& /*ctx*/, const http::Request& request) {
    return http::websocket::Accept(request, "v4.channel.k8s.io",
                                   std::make_unique<RecitingTunnel>(bytes, ending, heard));
  });
}

RemotePod PodBehind(std::shared_ptr<http::Handler> handler) {
  return {Client(http::MakeInProcessTransport(std::move(handler))), {"n", "p"}};
}

// `first` has the opcode, and the bit that ends a message.
std::string ShortFrame(int first, const std::string& payload) {
  return std::string{static_cast<char>(first), static_cast<char>(payload.size())} + payload;
}

std::string OnChannel(char channel, const std::string& bytes) {
  return ShortFrame(0x82, channel + bytes);
}

std::string NormalClose() { return ShortFrame(0x88, "\x03\xe8"); }

TEST_CASE("an exec that ends badly is an error that names the cause") {
  using Code = absl::StatusCode;
  const std::string failed = R"({"status":"Failure","reason":"NonZeroExitCode"})";
  const struct {
    std::string bytes;
    Code code;
    const char* mentions;
  } cases[] = {
      {OnChannel(1, "out") + NormalClose(), Code::kUnknown, "exit status never came"},
      {OnChannel(1, "out"), Code::kUnknown, "no WebSocket close frame"},
      {OnChannel(1, "out").substr(0, 4), Code::kUnknown, "in the middle of a message"},
      {ShortFrame(0x88, "\x03\xf3oops"), Code::kUnknown, R"(code 1011: "oops")"},
      {OnChannel(3, "{}") + NormalClose(), Code::kInternal, "is no Status"},
      {OnChannel(3, "killed") + NormalClose(), Code::kInternal, R"(is no Status: "killed")"},
      {OnChannel(3, failed) + NormalClose(), Code::kInternal, "has no exit code"},
      {OnChannel(9, "?"), Code::kInternal, "channel 9"},
      {ShortFrame(0xc2, "x"), Code::kInternal, "a reserved bit"},
      {ShortFrame(0x83, "x"), Code::kInternal, "no opcode 3"},
      {ShortFrame(0x09, "x"), Code::kInternal, "a control frame is fragmented"},
      {ShortFrame(0x80, "x"), Code::kInternal, "continues no message"},
      {ShortFrame(0x02, "x") + ShortFrame(0x82, "x"), Code::kInternal, "inside another"},
      {ShortFrame(0x88, "x"), Code::kInternal, "half a code"},
      {"\x82\x81", Code::kInternal, "the server masked it"},
      {"\x82\x7f" + std::string(8, '\xff'), Code::kResourceExhausted, "longer than the limit"}};
  for (const auto& each : cases) {
    CAPTURE(each.mentions);
    const auto listener = Ok(http::Listener::Create(Reciter(each.bytes)));
    for (const RemotePod& pod :
         {PodBehind(Reciter(each.bytes)), RemotePod(Client(TransportTo(listener)), {"n", "p"})}) {
      const absl::Status error = pod.Exec(TestContext(), {"ls"}).status();
      CHECK(error.code() == each.code);
      CHECK_THAT(MessageOf(error), Contains(each.mentions));
    }
  }
  CHECK_THAT(
      MessageOf(PodBehind(Reciter("", http::Stream::Next::kAbort)).Exec(TestContext(), {"a"})),
      Contains("the connection broke"));
}

TEST_CASE("fragments, pings and a status in pieces are put together") {
  std::string heard;
  const std::string bytes = OnChannel(1, "") + ShortFrame(0x02, "\1a") + ShortFrame(0x89, "hi") +
                            ShortFrame(0x00, "b") + ShortFrame(0x80, "c") +
                            OnChannel(3, R"({"status":)") + OnChannel(3, R"("Success"})");
  const RemotePod pod = PodBehind(Reciter(bytes, http::Stream::Next::kAbort, &heard));
  CHECK(Ok(pod.Exec(TestContext(), {"ls"})).out == "abc");
  std::string_view rest = heard;
  const auto pong = Ok(http::websocket::TakeFrame(rest, http::websocket::Sender::kClient, 9));
  CHECK(pong.value().opcode == http::websocket::Opcode::kPong);
  CHECK(pong.value().payload == "hi");
}

TEST_CASE("a stream to a port that ends badly is an error") {
  const std::string greeting = OnChannel(0, {'P', '\0'});
  const std::pair<std::string, const char*> cases[] = {
      {NormalClose(), "never opened the port"},
      {OnChannel(0, "HTTP"), "does not start with the port 80"},
      {greeting, "no WebSocket close frame"},
      {greeting + OnChannel(2, "?"), "channel 2"}};
  for (const auto& [bytes, mentions] : cases) {
    PortStream stream = Ok(PodBehind(Reciter(bytes)).ConnectToPort(TestContext(), 80));
    std::string out;
    CHECK_THAT(MessageOf(stream.Read(TestContext(), out)), Contains(mentions));
    CHECK_THAT(MessageOf(stream.Read(TestContext(), out)), Contains(mentions));
  }
}

TEST_CASE("a refused upgrade has the server's Status, and a command is never started twice") {
  const auto exec = [](const ScriptedServer& server) {
    return RemotePod(server.client(), {"n", "p"}).Exec(TestContext(), {"ls"}).status();
  };
  CHECK(IsForbidden(exec(ScriptedServer{FailureTurn(403, "Forbidden")})));
  CHECK_THAT(MessageOf(exec(ScriptedServer{Turn{}})), Contains("200 and did not switch"));
  const Turn wrong{.code = 101,
                   .headers = {{"Upgrade", "websocket"}, {"Sec-WebSocket-Accept", "x"}}};
  CHECK_THAT(MessageOf(exec(ScriptedServer{wrong})), Contains("does not match the key"));

  const ScriptedServer broken{Turn{.send_error = absl::UnknownError("the connection broke")}};
  CHECK(absl::IsUnknown(exec(broken)));
  CHECK(broken.requests().size() == 1);
}

TEST_CASE("a followed log is cut into lines, and a break or an endless line is an error") {
  const Context ctx = TestContext();
  const auto follow = [&](Turn turn) {
    const ScriptedServer server({std::move(turn)}, {.max_response_bytes = 5});
    return Ok(RemotePod(server.client(), {"n", "p"}).FollowLogs(ctx));
  };
  LogStream whole = follow({.pieces = {"a", "b\n\n12345\nla", "st"}});
  for (const char* line : {"ab", "", "12345", "last"}) {
    CHECK(Ok(whole.NextLine(ctx)).value() == line);
  }
  CHECK_FALSE(Ok(whole.NextChunk(ctx)).has_value());

  LogStream broken = follow({.pieces = {"a\nhalf"}, .ending = Turn::kBreaks});
  CHECK(Ok(broken.NextLine(ctx)).value() == "a");
  CHECK(absl::IsUnavailable(broken.NextLine(ctx).status()));
  CHECK(Ok(broken.NextChunk(ctx)).value() == "half");
  CHECK(absl::IsUnavailable(broken.NextChunk(ctx).status()));

  LogStream endless = follow({.pieces = {"123", "456"}, .ending = Turn::kGoesSilent});
  CHECK(absl::IsResourceExhausted(endless.NextLine(ctx).status()));
  LogStream silent = follow({.ending = Turn::kGoesSilent});
  CHECK(absl::IsDeadlineExceeded(silent.NextLine(ctx.WithTimeout(absl::ZeroDuration())).status()));
}

}  // namespace
}  // namespace keelson::test
