// SPDX-License-Identifier: Apache-2.0
#include "testing/watch_faults.h"

#include <utility>

#include "keelson/meta/errors.h"
#include "keelson/runtime/wire.h"

namespace keelson::testing {
namespace {

class SwitchedStream final : public http::Stream {
 public:
  SwitchedStream(std::unique_ptr<http::Stream> events, Format format,
                 std::shared_ptr<WatchSwitch> control)
      : events_(std::move(events)), format_(format), control_(std::move(control)) {}

  void Start(std::function<void()> wake) override {
    control_->OnChange(wake);
    if (events_ != nullptr) events_->Start(std::move(wake));
  }

  Next Read(const Context& ctx, std::string& out) override {
    switch (control_->Get()) {
      case WatchSwitch::Mode::kFlowing:
        return events_->Read(ctx, out);
      case WatchSwitch::Mode::kPaused:
        return {Next::kWait};
      case WatchSwitch::Mode::kExpired:
        return {AppendExpiry(out).ok() ? Next::kEnd : Next::kAbort};
      case WatchSwitch::Mode::kDropped:
        break;
    }
    return {Next::kAbort};
  }

 private:
  absl::Status AppendExpiry(std::string& out) const {
    const auto status =
        Encode(ToApiStatus(MakeError(Reason::kExpired, "the test expired this watch")), format_);
    return status.ok() ? AppendEvent(out, format_, EventType::kError, *status) : status.status();
  }

  const std::unique_ptr<http::Stream> events_;
  const Format format_;
  const std::shared_ptr<WatchSwitch> control_;
};

Format StreamFormat(const http::Response& response) {
  for (const Format format : {Format::kProtobuf, Format::kYaml}) {
    if (response.headers.Get("Content-Type").starts_with(MediaType(format))) return format;
  }
  return Format::kJson;
}

}  // namespace

void WatchSwitch::Set(Mode mode) {
  const std::lock_guard lock(mutex_);
  if (mode_ == Mode::kDropped || mode_ == Mode::kExpired) return;
  mode_ = mode;
  if (wake_) wake_();
}

WatchSwitch::Mode WatchSwitch::Get() const {
  const std::lock_guard lock(mutex_);
  return mode_;
}

void WatchSwitch::OnChange(std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  wake_ = std::move(wake);
}

void ControlWatch(http::Response& response, std::shared_ptr<WatchSwitch> control) {
  response.stream = std::make_unique<SwitchedStream>(std::move(response.stream),
                                                     StreamFormat(response), std::move(control));
}

std::unique_ptr<http::Stream> BrokenStream() {
  const auto control = std::make_shared<WatchSwitch>();
  control->Set(WatchSwitch::Mode::kDropped);
  return std::make_unique<SwitchedStream>(nullptr, Format::kJson, control);
}

}  // namespace keelson::testing
