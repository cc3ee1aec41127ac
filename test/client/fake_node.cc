// SPDX-License-Identifier: Apache-2.0
#include "client/fake_node.h"

#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "http/handlers.h"
#include "keelson/http/url.h"
#include "keelson/http/websocket.h"

namespace keelson::test {
namespace {

namespace ws = http::websocket;

// What runs at the far end. It takes no input while its output is not read, as with real pipes.
class FakeProcess : public http::Tunnel {
 public:
  explicit FakeProcess(const http::Target& target) {
    for (const auto& [name, value] : target.query) {
      if (name == "command") command_.push_back(value);
      if (name == "port" || name == "ports") port_ = std::stoi(value);
    }
    if (command_.empty()) command_ = {"cat"};
  }

  void Start(std::function<void()> wake) override { wake_ = std::move(wake); }

  Next Read(const Context& /*ctx*/, std::string& out) override {
    if (!out_.empty()) wake_();
    out += std::exchange(out_, {});
    return {ended_ ? Next::kEnd : Next::kWait};
  }

  Intake Write(std::string& in, bool /*last*/) override {
    if (out_.size() > (64 << 10)) return Intake::kBusy;
    if (!ended_) Parse(in);
    in.clear();
    return Intake::kReady;
  }

 protected:
  virtual void Parse(std::string_view bytes) = 0;
  virtual void Emit(int channel, std::string_view bytes) = 0;
  virtual void Close() = 0;

  void Put(std::string_view bytes) { out_ += bytes; }
  void End() {
    if (!std::exchange(ended_, true)) Close();
  }
  bool ended() const { return ended_; }

  void Begin() {
    if (port_ != 0) return OpenPort();
    if (command_[0] == "cat" || command_[0] == "head") return;
    if (command_[0] != "exit") {
      return Finish(R"({"status":"Failure","message":"executable file not found",)"
                    R"("reason":"InternalError","code":500})");
    }
    for (std::size_t i = 2; i < command_.size(); ++i) Emit(1, Cat("<", command_[i], ">"));
    Emit(2, "warned");
    Exit(command_[1]);
  }

  void Take(int channel, std::string_view bytes) {
    if (port_ != 0) return bytes == "bye" ? End() : Emit(0, bytes);
    if (channel == 255) return Exit("0");
    Emit(1, bytes);
    if (command_[0] == "head") Exit("0");
  }

 private:
  void OpenPort() {
    for (const int channel : {0, 1}) Emit(channel, std::string{static_cast<char>(port_), '\0'});
    if (port_ == 80) return;
    Emit(1, "connection refused");
    End();
  }

  void Exit(const std::string& code) {
    Finish(code == "0" ? R"({"metadata":{},"status":"Success"})"
                       : Cat(R"({"status":"Failure","message":"failed","reason":"NonZeroExitCode",)"
                             R"("details":{"causes":[{"reason":"ExitCode","message":")",
                             code, R"("}]}})"));
  }

  void Finish(std::string_view status) {
    Emit(3, status);
    End();
  }

  std::vector<std::string> command_;
  int port_ = 0;
  std::function<void()> wake_;
  std::string out_;
  bool ended_ = false;
};

class WebSocketProcess final : public FakeProcess {
 public:
  explicit WebSocketProcess(const http::Target& target) : FakeProcess(target) { Begin(); }

 private:
  void Parse(std::string_view bytes) override {
    reader_.Feed(bytes);
    while (!ended()) {
      const std::optional<ws::Frame> frame = reader_.Next().value();
      if (!frame) return;
      if (frame->opcode == ws::Opcode::kClose) End();
      if (frame->opcode != ws::Opcode::kBinary) continue;
      Take(static_cast<unsigned char>(frame->payload.at(0)), frame->payload.substr(1));
    }
  }

  void Emit(int channel, std::string_view bytes) override {
    std::string frame;
    ws::AppendFrame(frame, ws::Opcode::kBinary,
                    std::string(1, static_cast<char>(channel)) += bytes);
    Put(frame);
  }

  void Close() override {
    std::string frame;
    ws::AppendClose(frame, ws::CloseCode::kNormal);
    Put(frame);
  }

  ws::MessageReader reader_{ws::Sender::kClient, 64 << 10};
};

// A client opens its streams in a fixed order, so their compressed headers need not be read.
class SpdyProcess final : public FakeProcess {
 public:
  explicit SpdyProcess(const http::Target& target) : FakeProcess(target) {
    const std::pair<const char*, int> optional[] = {
        {"input", 0}, {"output", 1}, {"error", 2}, {"tty", 4}};
    for (const auto& [name, channel] : optional) {
      if (target.Find(name) != nullptr) channels_.push_back(channel);
    }
  }

 private:
  static constexpr std::size_t kHeadBytes = 8;
  static constexpr std::size_t kSynStream = 0x80030001;
  static constexpr std::size_t kSynReply = 0x80030002;
  static constexpr std::size_t kFin = 1 << 24;

  static std::size_t WordAt(std::string_view bytes) {
    std::size_t word = 0;
    for (const char byte : bytes.substr(0, 4)) word = word << 8 | static_cast<unsigned char>(byte);
    return word;
  }
  static std::string Word(std::size_t word) {
    return {static_cast<char>(word >> 24), static_cast<char>(word >> 16),
            static_cast<char>(word >> 8), static_cast<char>(word)};
  }
  void PutFrame(std::size_t what, std::size_t flags, std::string_view payload) {
    Put(Cat(Word(what), Word(flags | payload.size()), payload));
  }

  void Parse(std::string_view bytes) override {
    in_ += bytes;
    while (!ended() && in_.size() >= kHeadBytes) {
      const std::size_t what = WordAt(in_);
      const std::size_t flags_and_size = WordAt(in_.substr(4, 4));
      const std::size_t size = flags_and_size % kFin;
      if (in_.size() < kHeadBytes + size) return;
      const std::string payload = in_.substr(kHeadBytes, size);
      in_.erase(0, kHeadBytes + size);
      if (what == kSynStream) Agree(payload.substr(0, 4));
      if (what / 2 >= channels_.size()) continue;
      if (size > 0) Take(channels_[what / 2], payload);
      if (channels_[what / 2] == 0 && (flags_and_size & kFin) != 0) Take(255, {});
    }
  }

  // With no headers: four zero bytes in a stored block of one zlib stream, and a flush.
  void Agree(const std::string& stream) {
    const std::string block("\0\4\0\xfb\xff\0\0\0\0\0\0\0\xff\xff", 14);
    PutFrame(kSynReply, 0, Cat(stream, opened_ == 0 ? "\x78\x01" : "", block));
    if (++opened_ == channels_.size()) Begin();
  }

  void Emit(int channel, std::string_view bytes) override {
    for (std::size_t i = 0; i < channels_.size(); ++i) {
      if (channels_[i] == channel) PutFrame(2 * i + 1, 0, bytes);
    }
  }

  void Close() override {
    for (std::size_t i = 0; i < channels_.size(); ++i) PutFrame(2 * i + 1, kFin, {});
  }

  std::vector<int> channels_ = {3};  // Of the streams 1, 3, 5 and so on.
  std::size_t opened_ = 0;
  std::string in_;
};

http::Response ServeAsNode(const Context& /*ctx*/, const http::Request& request) {
  const http::Target target = http::Target::Parse(request.target).value();
  if (request.headers.HasToken("Upgrade", "SPDY/3.1")) {
    return {
        .status = 101,
        .headers = {{"Upgrade", "SPDY/3.1"}, {"X-Stream-Protocol-Version", "v4.channel.k8s.io"}},
        .stream = std::make_unique<SpdyProcess>(target)};
  }
  if (request.headers.Has("Upgrade")) {
    const std::string_view offered = request.headers.Get("Sec-WebSocket-Protocol");
    // A kubelet has no v5, so that can work through an API server only by way of SPDY.
    if (!target.path.starts_with("/api/") && offered.starts_with("v5")) return {.status = 403};
    return ws::Accept(request, offered.substr(0, offered.find(',')),
                      std::make_unique<WebSocketProcess>(target));
  }
  std::string log;
  for (const auto& [name, value] : target.query) {
    if (name != "container") Append(log, name, "=", value, "\n");
  }
  return {.headers = {{"Content-Type", "text/plain"}}, .body = log};
}

}  // namespace

std::shared_ptr<http::Handler> MakeFakeNode() { return HandlerOf(ServeAsNode); }

}  // namespace keelson::test
