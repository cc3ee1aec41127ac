// SPDX-License-Identifier: Apache-2.0
#include "http/streams/lanes.h"

#include <atomic>
#include <utility>

#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

constexpr std::size_t kLanePieceBytes = 32 << 10;
constexpr std::size_t kFullLaneBytes = 64 << 10;
constexpr absl::Duration kFullLanePingInterval = absl::Seconds(5);

absl::Status ConnectionEndedError() { return absl::UnavailableError("the connection has ended"); }

}  // namespace

absl::Status Lane::Write(const Context& ctx, std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += kLanePieceBytes) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    // What an earlier call gave up on goes first, so that calls that time out pile nothing up.
    KEELSON_RETURN_IF_ERROR(Flush(ctx));
    Queue(bytes.substr(at, kLanePieceBytes));
  }
  return Flush(ctx);
}

class LaneSet::Handle final : public Lane {
 public:
  Handle(LaneSet& set, std::uint32_t id, Inbox& inbox) : set_(set), id_(id), inbox_(inbox) {}

  ~Handle() override {
    Finish();
    Flush(Context().WithTimeout(absl::ZeroDuration())).IgnoreError();
    const std::lock_guard lock(set_.mutex_);
    set_.inboxes_.erase(id_);
    set_.has_room_.notify_all();
  }

  const Headers& headers() const override { return inbox_.headers; }
  std::stop_token reset() const override { return inbox_.on_reset.get_token(); }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    std::unique_lock lock(set_.mutex_);
    KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, inbox_.changed, [this] {
      return !inbox_.bytes.empty() || inbox_.finished || inbox_.reset || set_.ended_;
    }));
    if (!inbox_.bytes.empty()) {
      out += std::exchange(inbox_.bytes, {});
      set_.has_room_.notify_all();
      return true;
    }
    if (inbox_.finished) return false;
    return set_.Breakage(inbox_);
  }

  // An empty piece is sent too: that is how a channel greets.
  void Queue(std::string_view bytes) override {
    if (finished_ || !Breakage().ok()) return;
    do {
      set_.QueueData(id_, bytes.substr(0, kLanePieceBytes));
      bytes.remove_prefix(std::min(bytes.size(), kLanePieceBytes));
    } while (!bytes.empty());
  }

  absl::Status Flush(const Context& ctx) override {
    KEELSON_RETURN_IF_ERROR(Breakage());
    return set_.FlushConnection(ctx);
  }

  void Finish() override {
    if (!finished_.exchange(true) && Breakage().ok()) set_.QueueEnd(id_);
  }

 private:
  absl::Status Breakage() const {
    const std::lock_guard lock(set_.mutex_);
    return set_.Breakage(inbox_);
  }

  LaneSet& set_;
  const std::uint32_t id_;
  Inbox& inbox_;
  std::atomic<bool> finished_ = false;
};

absl::Status LaneSet::Run(const Context& ctx) {
  absl::Status ending = Pump(ctx);
  const std::lock_guard lock(mutex_);
  ended_ = true;
  for (auto& [id, inbox] : inboxes_) inbox.changed.notify_all();
  has_offer_.notify_all();
  return ending;
}

absl::StatusOr<std::unique_ptr<Lane>> LaneSet::Accept(const Context& ctx) {
  std::unique_lock lock(mutex_);
  KEELSON_RETURN_IF_ERROR(
      ctx.Wait(lock, has_offer_, [this] { return !offered_.empty() || ended_; }));
  if (offered_.empty()) return ConnectionEndedError();
  const std::uint32_t id = offered_.front();
  offered_.pop_front();
  return std::make_unique<Handle>(*this, id, *Find(id));
}

absl::StatusOr<std::unique_ptr<Lane>> LaneSet::Open(const Context& /*ctx*/,
                                                    const Headers& /*headers*/) {
  return absl::FailedPreconditionError("only a SPDY client can open a stream");
}

bool LaneSet::HasRoomFor(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  return inboxes_.size() < kMaxLanes && Find(id) == nullptr;
}

void LaneSet::Offer(std::uint32_t id, Headers headers) {
  const std::lock_guard lock(mutex_);
  inboxes_[id].headers = std::move(headers);
  offered_.push_back(id);
  has_offer_.notify_all();
}

std::unique_ptr<Lane> LaneSet::Begin(std::uint32_t id) {
  const std::lock_guard lock(mutex_);
  return std::make_unique<Handle>(*this, id, inboxes_[id]);
}

absl::Status LaneSet::AwaitAgreement(const Context& ctx, std::uint32_t id) {
  std::unique_lock lock(mutex_);
  Inbox& inbox = *Find(id);
  KEELSON_RETURN_IF_ERROR(
      ctx.Wait(lock, inbox.changed, [&] { return inbox.agreed || inbox.reset || ended_; }));
  return inbox.agreed ? absl::OkStatus() : Breakage(inbox);
}

absl::Status LaneSet::Deliver(const Context& ctx, std::uint32_t id, std::string_view bytes) {
  if (bytes.empty()) return absl::OkStatus();
  const std::function<bool()> fits = [this, id] {
    return Find(id) == nullptr || Find(id)->bytes.size() < kFullLaneBytes;
  };
  std::unique_lock lock(mutex_);
  while (!ctx.WithTimeout(kFullLanePingInterval).Wait(lock, has_room_, fits).ok()) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    lock.unlock();
    QueuePing();
    FlushConnection(ctx.WithTimeout(absl::ZeroDuration())).IgnoreError();
    lock.lock();
  }
  if (Inbox* const inbox = Find(id); inbox != nullptr && !inbox->finished && !inbox->reset) {
    inbox->bytes += bytes;
    inbox->changed.notify_all();
  }
  return absl::OkStatus();
}

void LaneSet::Note(std::uint32_t id, News news) {
  std::unique_lock lock(mutex_);
  Inbox* const inbox = Find(id);
  if (inbox == nullptr) return;
  inbox->agreed |= news == News::kAgreed;
  inbox->finished |= news == News::kFinished;
  inbox->reset |= news == News::kReset;
  inbox->changed.notify_all();
  std::stop_source on_reset = inbox->on_reset;
  lock.unlock();
  if (news == News::kReset) on_reset.request_stop();
}

LaneSet::Inbox* LaneSet::Find(std::uint32_t id) {
  const auto found = inboxes_.find(id);
  return found == inboxes_.end() ? nullptr : &found->second;
}

absl::Status LaneSet::Breakage(const Inbox& inbox) const {
  if (inbox.reset) return absl::UnavailableError("the peer has reset the stream");
  return ended_ ? ConnectionEndedError() : absl::OkStatus();
}

}  // namespace keelson::http
