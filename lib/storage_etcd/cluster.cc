// SPDX-License-Identifier: Apache-2.0
#include "storage_etcd/cluster.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::etcd {
namespace {

constexpr absl::Duration kConnectWait = absl::Seconds(2);
constexpr absl::Duration kConnectPoll = absl::Milliseconds(2);
constexpr absl::Duration kRetryPause = absl::Milliseconds(50);

struct Endpoint {
  std::string address;
  bool secure = false;
};

bool IsHostCharacter(char c) {
  return absl::ascii_isalnum(static_cast<unsigned char>(c)) || absl::StrContains(".-_:[]", c);
}

absl::StatusOr<Endpoint> ParseEndpoint(const std::string& url) {
  absl::string_view address = absl::StripSuffix(url, "/");
  const bool secure = absl::ConsumePrefix(&address, "https://");
  const bool has_scheme = secure || absl::ConsumePrefix(&address, "http://");
  const std::size_t colon = address.rfind(':');
  int port = 0;
  if (!has_scheme || colon == 0 || colon == absl::string_view::npos ||
      !std::ranges::all_of(address, IsHostCharacter) ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 1 || port > 65535) {
    return absl::InvalidArgumentError(
        Cat("etcd endpoint ", Quote(url), " is not http://HOST:PORT or https://HOST:PORT"));
  }
  return Endpoint{std::string(address), secure};
}

absl::Status CheckTls(const EtcdTlsOptions& tls) {
  if (tls.certificate.empty() != tls.key.empty()) {
    return absl::InvalidArgumentError("etcd's client certificate and key must be given together");
  }
  const auto check = [](std::string_view name, const std::string& pem, const char* label) {
    if (pem.empty() || absl::StrContains(pem, label)) return absl::OkStatus();
    return absl::InvalidArgumentError(Cat("etcd's ", name, " is not in PEM form"));
  };
  KEELSON_RETURN_IF_ERROR(check("certificate authority", tls.authorities, "CERTIFICATE-----"));
  KEELSON_RETURN_IF_ERROR(check("client certificate", tls.certificate, "CERTIFICATE-----"));
  return check("client key", tls.key, "PRIVATE KEY-----");
}

// etcd's errors have few codes, and its own clients too tell them apart by their text.
bool Says(const absl::Status& error, const char* text) {
  return absl::StrContains(error.message(), text);
}

// gRPC had no connection to send the request on.
bool WasNotSent(const absl::Status& error) {
  return absl::IsUnavailable(error) &&
         (Says(error, "failed to connect to all addresses") ||
          Says(error, "DNS resolution failed") || Says(error, "empty address list"));
}

// The member turned the request away before proposing it, for a reason that passes.
bool WasTurnedAway(const absl::Status& error) {
  return Says(error, "etcdserver: no leader") || Says(error, "etcdserver: too many requests") ||
         Says(error, "raft proposal dropped") || Says(error, "not supported for learner");
}

// What a refusal that would only be repeated means to the caller; OK for any other error. A full
// database is not among them: etcd applies the write that crosses its quota, and then reports it.
absl::Status AsFinalRefusal(const absl::Status& error) {
  const std::string_view message = ToStd(error.message());
  if (Says(error, "revision has been compacted")) return MakeError(Reason::kExpired, message);
  if (Says(error, "is a future revision")) return absl::OutOfRangeError(error.message());
  if (Says(error, "requested lease not found")) return absl::NotFoundError(error.message());
  if (Says(error, "request is too large") || Says(error, "message larger than max")) {
    return MakeError(Reason::kRequestEntityTooLarge, Cat("too large for etcd: ", message));
  }
  if (WasNotSent(error) || absl::IsInvalidArgument(error) || absl::IsOutOfRange(error) ||
      absl::IsPermissionDenied(error) || absl::IsUnauthenticated(error) ||
      absl::IsUnimplemented(error)) {
    return absl::UnavailableError(Cat("etcd is unavailable: ", message));
  }
  return absl::OkStatus();
}

rpc::ChannelOptions ChannelTo(const Endpoint& endpoint, const EtcdTlsOptions& tls) {
  rpc::ChannelOptions options{
      .target = Cat("dns:///", endpoint.address),
      // A member without a leader then refuses each call, and ends each stream.
      .header = {"hasleader", "true"},
      // etcd hangs up on a client that pings more often than every five seconds.
      .ping_period = absl::Seconds(10)};
  if (endpoint.secure) options.tls = {tls.authorities, tls.certificate, tls.key};
  return options;
}

}  // namespace

bool WasDenied(const absl::Status& error) { return Says(error, "permission denied"); }

// Moves on from a member that breaks the stream.
class Cluster::MemberStream final : public ReplyStream {
 public:
  MemberStream(Cluster& cluster, std::size_t member, std::unique_ptr<ReplyStream> stream)
      : cluster_(cluster), member_(member), stream_(std::move(stream)) {}

  absl::Status Next(WireMessage& reply) override {
    absl::Status status = stream_->Next(reply);
    if (absl::IsUnavailable(status)) cluster_.Leave(member_);
    return status;
  }

 private:
  Cluster& cluster_;
  const std::size_t member_;
  const std::unique_ptr<ReplyStream> stream_;
};

absl::StatusOr<std::unique_ptr<Cluster>> Cluster::Create(const EtcdStorageOptions& options) {
  if (options.endpoints.empty()) return absl::InvalidArgumentError("no etcd endpoint was given");
  KEELSON_RETURN_IF_ERROR(CheckTls(options.tls));
  std::vector<Member> members;
  for (const std::string& url : options.endpoints) {
    KEELSON_ASSIGN_OR_RETURN(const Endpoint endpoint, ParseEndpoint(url));
    if (!endpoint.secure && !(options.tls.authorities.empty() && options.tls.key.empty())) {
      return absl::InvalidArgumentError(
          Cat("etcd endpoint ", Quote(url), " must be https, since TLS options were given"));
    }
    members.push_back({url, std::make_unique<Channel>(ChannelTo(endpoint, options.tls))});
  }
  return std::unique_ptr<Cluster>(new Cluster(std::move(members), options.timeout));
}

Cluster::Cluster(std::vector<Member> members, absl::Duration timeout)
    : members_(std::move(members)), timeout_(timeout) {}

absl::StatusOr<RangeReply> Cluster::Range(const Context& ctx, const RangeRequest& request) {
  RangeReply reply;
  KEELSON_RETURN_IF_ERROR(Call(ctx, "/etcdserverpb.KV/Range", Repeat::kSafe, request, reply));
  return reply;
}

absl::StatusOr<LeaseReply> Cluster::GrantLease(const Context& ctx, const LeaseRequest& request) {
  LeaseReply reply;
  KEELSON_RETURN_IF_ERROR(
      Call(ctx, "/etcdserverpb.Lease/LeaseGrant", Repeat::kSafe, request, reply));
  return reply;
}

absl::Status Cluster::RevokeLease(const Context& ctx, std::int64_t id) {
  RevokeRequest request;
  request.set_id(id);
  RevokeReply reply;
  const absl::Status status =
      Call(ctx, "/etcdserverpb.Lease/LeaseRevoke", Repeat::kSafe, request, reply);
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::Status Cluster::Compact(const Context& ctx, Revision revision) {
  CompactRequest request;
  request.set_revision(revision);
  CompactReply reply;
  const absl::Status status = Call(ctx, "/etcdserverpb.KV/Compact", Repeat::kSafe, request, reply);
  return IsExpired(status) ? absl::OkStatus() : status;
}

absl::StatusOr<TxnReply> Cluster::Txn(const Context& ctx, const TxnRequest& request) {
  TxnReply reply;
  KEELSON_RETURN_IF_ERROR(Call(ctx, "/etcdserverpb.KV/Txn", Repeat::kUnsafe, request, reply));
  return reply;
}

absl::StatusOr<std::unique_ptr<ReplyStream>> Cluster::Watch(const Context& ctx,
                                                            const WatchRequest& request) {
  KEELSON_RETURN_IF_ERROR(Choose(ctx).status());
  std::unique_lock lock(mutex_);
  const std::size_t member = current_;
  const Context while_current = ctx.WithStop(left_.get_token());
  lock.unlock();
  return std::make_unique<MemberStream>(
      *this, member,
      members_[member].channel->Open(while_current, "/etcdserverpb.Watch/Watch", request));
}

absl::Status Cluster::Call(const Context& ctx, const char* method, Repeat repeat,
                           const WireMessage& request, WireMessage& reply) {
  const Context patience = ctx.WithTimeout(timeout_);
  // A member that hangs must leave time to ask another.
  const bool share_time = repeat == Repeat::kSafe && members_.size() > 1;
  for (;;) {
    KEELSON_ASSIGN_OR_RETURN(const std::size_t index, Choose(ctx));
    const Member& member = members_[index];
    absl::Status error = member.channel->Call(
        share_time ? patience.WithTimeout(timeout_ / 3) : patience, method, request, reply);
    if (error.ok()) return error;
    if (!WasNotSent(error) || Choose(ctx).value_or(index) == index) {
      KEELSON_RETURN_IF_ERROR(AsFinalRefusal(error));
    }
    const std::string cause = Cat("etcd at ", member.url, ": ", ToStd(error.message()));
    const bool full = Says(error, "database space exceeded");
    if (!ctx.done() && !full) Leave(index);
    const auto marked = [full](const absl::Status& status) {
      return full ? MarkStorageFull(status) : status;
    };
    if (repeat == Repeat::kUnsafe && !WasTurnedAway(error) && !WasNotSent(error)) {
      return marked(absl::UnknownError(Cat("the write may or may not have happened: ", cause)));
    }
    if (full || !patience.Sleep(kRetryPause).ok()) {
      return ctx.done() ? ctx.status() : marked(absl::UnavailableError(cause));
    }
  }
}

absl::StatusOr<std::size_t> Cluster::Choose(const Context& ctx) {
  const Context patience = ctx.WithTimeout(std::min(kConnectWait, timeout_));
  for (;;) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const std::size_t first = current_;
    bool connecting = false;
    for (std::size_t step = 0; step < members_.size(); ++step) {
      const std::size_t index = (first + step) % members_.size();
      const Channel::State state = members_[index].channel->Connect();
      if (state == Channel::State::kReady) {
        Switch(first, index);
        return index;
      }
      connecting |= state == Channel::State::kConnecting;
    }
    if (!connecting) return first;
    if (patience.done() && !ctx.done()) {
      return absl::UnavailableError("etcd is unavailable: no member has accepted a connection");
    }
    Channel::Poll(kConnectPoll);
  }
}

void Cluster::Switch(std::size_t from, std::size_t to) {
  if (from == to) return;
  std::unique_lock lock(mutex_);
  if (current_ != from) return;
  current_ = to;
  const std::stop_source left = std::exchange(left_, std::stop_source());
  lock.unlock();
  left.request_stop();
}

}  // namespace keelson::etcd
