// SPDX-License-Identifier: Apache-2.0
#include "keelson/rpc/channel.h"

#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpc/support/time.h>
#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

#include <chrono>
#include <initializer_list>
#include <stop_token>
#include <tuple>
#include <vector>

#include "keelson/base/status_macros.h"

namespace keelson::rpc {
namespace {

gpr_timespec TimeIn(std::chrono::nanoseconds duration) {
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_nanos(duration.count(), GPR_TIMESPAN));
}

gpr_timespec Never() { return gpr_inf_future(GPR_CLOCK_MONOTONIC); }

gpr_timespec DeadlineOf(const Context& ctx) {
  if (ctx.deadline() == Context::TimePoint::max()) return Never();
  return TimeIn(ctx.deadline() - Context::Now());
}

template <auto kFree>
struct FreeWith {
  template <typename T>
  void operator()(T* owned) const {
    kFree(owned);
  }
};
using Queue = std::unique_ptr<grpc_completion_queue, FreeWith<grpc_completion_queue_destroy>>;
using Buffer = std::unique_ptr<grpc_byte_buffer, FreeWith<grpc_byte_buffer_destroy>>;

Buffer ToBuffer(const WireMessage& message) {
  grpc_slice slice = grpc_slice_malloc(message.ByteSizeLong());
  std::ignore = message.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(slice));
  Buffer buffer(grpc_raw_byte_buffer_create(&slice, 1));
  grpc_slice_unref(slice);
  return buffer;
}

absl::Status FromBuffer(const Buffer& buffer, WireMessage& message) {
  bool parsed = false;
  grpc_byte_buffer_reader reader;
  if (buffer != nullptr && grpc_byte_buffer_reader_init(&reader, buffer.get()) != 0) {
    const grpc_slice slice = grpc_byte_buffer_reader_readall(&reader);
    parsed = message.ParseFromArray(GRPC_SLICE_START_PTR(slice),
                                    static_cast<int>(GRPC_SLICE_LENGTH(slice)));
    grpc_slice_unref(slice);
    grpc_byte_buffer_reader_destroy(&reader);
  }
  return parsed ? absl::OkStatus() : absl::InternalError("the reply cannot be decoded");
}

// One call, driven by the thread that waits for it.
class Exchange final : public ReplyStream, public PendingCall {
 public:
  Exchange(const Context& ctx, grpc_channel* channel, Header header, const char* method,
           const WireMessage& request)
      : ctx_(ctx),
        request_(ToBuffer(request)),
        header_{.key = grpc_slice_from_static_string(header.name),
                .value = grpc_slice_from_static_string(header.value)},
        queue_(grpc_completion_queue_create_for_pluck(nullptr)),
        call_(grpc_channel_create_call(channel, nullptr, GRPC_PROPAGATE_DEFAULTS, queue_.get(),
                                       grpc_slice_from_static_string(method), nullptr,
                                       DeadlineOf(ctx), nullptr)),
        on_stop_(ctx_.stop_token(), Cancel{call_.get()}) {}

  ~Exchange() override {
    if (running_) {
      Cancel{call_.get()}();
      Await(Never());
    }
    grpc_byte_buffer_destroy(unread_);
    grpc_metadata_array_destroy(&headers_);
    grpc_metadata_array_destroy(&trailers_);
    grpc_slice_unref(details_);
  }

  absl::Status Complete(WireMessage& reply) {
    grpc_byte_buffer* received = nullptr;
    Run({SendHeaders(), SendRequest(), grpc_op{.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT},
         ReceiveHeaders(), Receive(received), ReceiveStatus()});
    const Buffer buffer(received);
    return code_ == GRPC_STATUS_OK ? FromBuffer(buffer, reply) : Failure();
  }

  // The sending side stays open, since etcd may take its end for the end of the watch.
  void Begin() { Run({SendHeaders(), SendRequest(), ReceiveHeaders()}); }

  absl::Status Next(WireMessage& reply) override {
    if (ended_) return Failure();
    grpc_byte_buffer* received = nullptr;
    Run({Receive(received)});
    if (received != nullptr) return FromBuffer(Buffer(received), reply);
    ended_ = true;
    Run({ReceiveStatus()});
    return Failure();
  }

  // `sending` bounds the sending alone.
  absl::Status Dispatch(const Context& sending) {
    const std::stop_callback on_stop(sending.stop_token(), Cancel{call_.get()});
    Start({SendHeaders(), SendRequest(), grpc_op{.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT}});
    const bool sent = Await(DeadlineOf(sending));
    if (running_) return absl::DeadlineExceededError("the request was not sent in time");
    Start({ReceiveHeaders(), Receive(unread_), ReceiveStatus()});
    if (sent) return absl::OkStatus();
    Await(Never());
    return Failure();
  }

  bool Ended() override {
    Await(TimeIn({}));
    return !running_;
  }

 private:
  struct Cancel {
    grpc_call* call;
    void operator()() const { grpc_call_cancel(call, nullptr); }
  };

  void Start(std::initializer_list<grpc_op> batch) {
    running_ = grpc_call_start_batch(call_.get(), batch.begin(), batch.size(), this, nullptr) ==
               GRPC_CALL_OK;
  }

  // Whether the batch that was started has succeeded by `deadline`.
  bool Await(gpr_timespec deadline) {
    if (!running_) return false;
    const grpc_event event = grpc_completion_queue_pluck(queue_.get(), this, deadline, nullptr);
    running_ = event.type == GRPC_QUEUE_TIMEOUT;
    return !running_ && event.success != 0;
  }

  // A batch that fails shows in the call's status.
  void Run(std::initializer_list<grpc_op> batch) {
    Start(batch);
    Await(Never());
  }

  grpc_op SendHeaders() {
    grpc_op op{.op = GRPC_OP_SEND_INITIAL_METADATA};
    op.data.send_initial_metadata.count = GRPC_SLICE_IS_EMPTY(header_.key) ? 0 : 1;
    op.data.send_initial_metadata.metadata = &header_;
    return op;
  }

  grpc_op SendRequest() {
    grpc_op op{.op = GRPC_OP_SEND_MESSAGE};
    op.data.send_message.send_message = request_.get();
    return op;
  }

  grpc_op ReceiveHeaders() {
    grpc_op op{.op = GRPC_OP_RECV_INITIAL_METADATA};
    op.data.recv_initial_metadata.recv_initial_metadata = &headers_;
    return op;
  }

  static grpc_op Receive(grpc_byte_buffer*& received) {
    grpc_op op{.op = GRPC_OP_RECV_MESSAGE};
    op.data.recv_message.recv_message = &received;
    return op;
  }

  grpc_op ReceiveStatus() {
    grpc_op op{.op = GRPC_OP_RECV_STATUS_ON_CLIENT};
    op.data.recv_status_on_client = {&trailers_, &code_, &details_, nullptr};
    return op;
  }

  absl::Status Failure() const {
    if (code_ == GRPC_STATUS_OK) return absl::UnavailableError("the stream was closed");
    return {static_cast<absl::StatusCode>(code_),
            {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(details_)),
             GRPC_SLICE_LENGTH(details_)}};
  }

  const Context ctx_;  // Keeps the stop token fed.
  const Buffer request_;
  grpc_metadata header_;
  grpc_byte_buffer* unread_ = nullptr;
  grpc_metadata_array headers_{};
  grpc_metadata_array trailers_{};
  grpc_status_code code_ = GRPC_STATUS_UNKNOWN;
  grpc_slice details_ = grpc_empty_slice();
  bool running_ = false;  // A batch is.
  bool ended_ = false;
  const Queue queue_;
  const std::unique_ptr<grpc_call, FreeWith<grpc_call_unref>> call_;
  const std::stop_callback<Cancel> on_stop_;
};

grpc_arg Setting(const char* name, int value) {
  grpc_arg setting{.type = GRPC_ARG_INTEGER, .key = const_cast<char*>(name)};
  setting.value.integer = value;
  return setting;
}

grpc_channel_credentials* NewCredentials(const std::optional<ChannelTls>& tls) {
  if (!tls) return grpc_insecure_credentials_create();
  grpc_ssl_pem_key_cert_pair identity{tls->key.c_str(), tls->certificate.c_str()};
  return grpc_ssl_credentials_create(tls->ca.empty() ? nullptr : tls->ca.c_str(),
                                     tls->key.empty() ? nullptr : &identity, nullptr, nullptr);
}

}  // namespace

struct Channel::Core {
  grpc_channel* channel = nullptr;
};

Channel::Channel(const ChannelOptions& options)
    : header_(options.header), core_(std::make_unique<Core>()) {
  grpc_init();
  std::vector settings = {
      Setting(GRPC_ARG_ENABLE_HTTP_PROXY, 0),
      Setting(GRPC_ARG_ENABLE_RETRIES, 0),
      Setting(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1),
      Setting(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1),
      Setting(GRPC_ARG_ENABLE_CHANNELZ, 0),
      Setting(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1),
      Setting(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100),
      Setting(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1'000),
      // In spite of its name, the time that an attempt to connect is given.
      Setting(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5'000),
      Setting(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1'000),
      // A fixed window, in place of the pings that would size it.
      Setting(GRPC_ARG_HTTP2_BDP_PROBE, 0),
      Setting(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 << 20),
  };
  if (options.ping_period != absl::InfiniteDuration()) {
    const auto period = static_cast<int>(absl::ToInt64Milliseconds(options.ping_period));
    settings.insert(settings.end(), {Setting(GRPC_ARG_KEEPALIVE_TIME_MS, period),
                                     Setting(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, period),
                                     Setting(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0)});
  }
  const grpc_channel_args arguments{settings.size(), settings.data()};
  grpc_channel_credentials* credentials = NewCredentials(options.tls);
  core_->channel = grpc_channel_create(options.target.c_str(), credentials, &arguments);
  grpc_channel_credentials_release(credentials);
}

Channel::~Channel() {
  grpc_channel_destroy(core_->channel);
  grpc_shutdown();
}

Channel::State Channel::Connect() {
  switch (grpc_channel_check_connectivity_state(core_->channel, /*try_to_connect=*/1)) {
    case GRPC_CHANNEL_READY:
      return State::kReady;
    case GRPC_CHANNEL_IDLE:
    case GRPC_CHANNEL_CONNECTING:
      return State::kConnecting;
    default:
      return State::kFailed;
  }
}

absl::Status Channel::Call(const Context& ctx, const char* method, const WireMessage& request,
                           WireMessage& reply) {
  return Exchange(ctx, core_->channel, header_, method, request).Complete(reply);
}

std::unique_ptr<ReplyStream> Channel::Open(const Context& ctx, const char* method,
                                           const WireMessage& request) {
  auto stream = std::make_unique<Exchange>(ctx, core_->channel, header_, method, request);
  stream->Begin();
  return stream;
}

absl::StatusOr<std::unique_ptr<PendingCall>> Channel::Send(const Context& ctx, const char* method,
                                                           const WireMessage& request) {
  auto call = std::make_unique<Exchange>(Context(), core_->channel, header_, method, request);
  KEELSON_RETURN_IF_ERROR(call->Dispatch(ctx));
  return std::unique_ptr<PendingCall>(std::move(call));
}

void Channel::Poll(absl::Duration duration) {
  const Queue queue(grpc_completion_queue_create_for_pluck(nullptr));
  grpc_completion_queue_pluck(queue.get(), nullptr, TimeIn(absl::ToChronoNanoseconds(duration)),
                              nullptr);
}

}  // namespace keelson::rpc
