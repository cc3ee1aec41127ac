// SPDX-License-Identifier: Apache-2.0
#include "apiserver/audit/trail.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "apiserver/exchange.h"
#include "apiserver/verbs/body.h"
#include "base/guarded.h"
#include "base/random.h"
#include "base/strings.h"
#include "keelson/base/yaml.h"
#include "keelson/http/url.h"
#include "keelson/meta/ip.h"
#include "keelson/runtime/encoding.h"

namespace keelson::apiserver {
namespace {

bool HoldsSecrets(const Access& access) {
  const auto& [group, version, resource] = access.resource;
  if (group == "authentication.k8s.io") return resource == "tokenreviews";
  return group.empty() && (resource == "secrets" ||
                           (resource == "serviceaccounts" && access.subresource == "token"));
}

// For a body that was sent to the wrong URL.
bool IsSecretKind(const Value& body) {
  const std::string& kind = body["kind"].as_string();
  return kind == "Secret" || kind == "SecretList" || kind == "List" || kind == "TokenReview" ||
         kind == "TokenRequest";
}

// What is proxied to may take its token in the query.
std::string WithoutTokens(const std::string& target) {
  const std::size_t query = target.find('?');
  if (query == std::string::npos) return target;
  std::string shown = target.substr(0, query);
  for (const absl::string_view pair : absl::StrSplit(target.substr(query + 1), '&')) {
    const absl::string_view name = pair.substr(0, pair.find('='));
    Append(shown, shown.size() == query ? "?" : "&",
           absl::EndsWithIgnoreCase(name, "token") ? Cat(name, "=withheld") : std::string(pair));
  }
  return shown;
}

std::vector<std::string> SourceIps(const http::Request& request) {
  constexpr std::size_t kMaxClaims = 16;
  std::vector<std::string> ips;
  for (const char* header : {"X-Forwarded-For", "X-Real-Ip"}) {
    for (absl::string_view hop : absl::StrSplit(ToAbsl(request.headers.Get(header)), ',')) {
      const std::string ip(absl::StripAsciiWhitespace(hop));
      if (ips.size() < kMaxClaims && IpAddress::Parse(ip) && std::ranges::count(ips, ip) == 0) {
        ips.push_back(ip);
      }
    }
  }
  const absl::StatusOr<http::HostPort> peer = http::HostPort::Parse(request.peer_address);
  if (peer.ok() && (ips.empty() || ips.back() != peer->host)) ips.push_back(peer->host);
  return ips;
}

// Null unless it reached a resource, and can be read within the limits.
Value SentObject(const Exchange& exchange) {
  const std::string& body = exchange.request.body;
  if (exchange.endpoint == nullptr || exchange.info.forwarded || body.empty()) return nullptr;
  const Format format = DetectFormat(body);
  if (!BodyLimitsOf(exchange).CheckValues(body, format).ok()) return nullptr;
  if (format != Format::kProtobuf) {
    return (format == Format::kJson ? ParseJson(body) : ParseYaml(body)).value_or(Value());
  }
  const bool deletes = exchange.request.method == "DELETE";
  const Kind& kind =
      deletes ? KindOf<meta::v1::DeleteOptions>() : exchange.endpoint->route.wire_kind();
  if (PeekKind(body, format).value_or(GroupVersionKind()).kind != kind.gvk.kind ||
      !BodyLimitsOf(exchange).CheckItems(body, format, kind).ok()) {
    return nullptr;
  }
  const absl::StatusOr<Object> object = Decode(body, format, kind);
  return object.ok() ? ToValue(*object) : Value();
}

Value AnsweredObject(const Exchange& exchange, const SharedObject& object) {
  const auto wire = exchange.endpoint->ToWire(object).object();
  return wire.ok() ? ToValue(**wire) : Value();
}

}  // namespace

void AuditTrail::Begin(Exchange& exchange) {
  const AuditOptions& options = exchange.options.audit;
  if (!options.record) return;
  const Access& access = exchange.info.access;
  AuditChoice choice = options.choose ? options.choose(exchange.call.user, access) : AuditChoice();
  if (choice.level == AuditLevel::kNone) return;

  http::Request& request = exchange.request;
  const std::string_view given_id = request.headers.Get("Audit-Id");
  const auto trail = std::make_shared<AuditTrail>();
  trail->record_ = options.record;
  trail->clock_ = exchange.options.clock;
  trail->logger_ = exchange.options.logger;
  trail->withholds_ = !options.reveal_secrets && HoldsSecrets(access);
  trail->event_ = {.id = given_id.empty() ? RandomUid() : Abbreviate(given_id, 64),
                   .level = choice.level,
                   .received = trail->clock_->Now(),
                   .user = exchange.call.user,
                   .access = access,
                   .uri = WithoutTokens(request.target),
                   .source_ips = SourceIps(request),
                   .user_agent = Abbreviate(request.headers.Get("User-Agent"), 1024)};
  trail->choice_ = std::move(choice);
  request.headers.Set("Audit-Id", trail->event_.id);  // For a server that it is handed to.
  exchange.call.audit_annotations = &trail->event_.annotations;
  exchange.audit = trail;
  if (!exchange.call.user.name.empty()) trail->Record(AuditStage::kRequestReceived);
}

void AuditTrail::NoteDecision(const Decision& decision) {
  event_.annotations["authorization.k8s.io/decision"] =
      decision.verdict == Decision::kAllow ? "allow" : "forbid";
  event_.annotations["authorization.k8s.io/reason"] = decision.reason;
}

void AuditTrail::NoteImpersonated(const User& user) {
  event_.impersonator = std::exchange(event_.user, user);
}

void AuditTrail::NoteName(const std::string& name) {
  if (event_.access.name.empty()) event_.access.name = Abbreviate(name);
}

void AuditTrail::NoteReply(const Exchange& exchange, const SharedObject& object) {
  if (exchange.info.verb == Verb::kCreate && event_.access.name.empty()) {
    if (const auto created = object.object(); created.ok()) NoteName((*created)->metadata().name());
  }
  if (Shows(AuditLevel::kRequestResponse)) {
    event_.response_object = Shown(AnsweredObject(exchange, object));
  }
}

void AuditTrail::NoteList(const Exchange& exchange, std::span<const SharedObject> items) {
  if (!Shows(AuditLevel::kRequestResponse)) return;
  const GroupVersionKind& gvk = exchange.endpoint->route.wire_kind().gvk;
  event_.response_object =
      Value::Map{{"apiVersion", gvk.api_version()}, {"kind", gvk.kind + "List"}};
  Value::Array& shown = event_.response_object.Ensure("items").mutable_array();
  for (const SharedObject& item : items) shown.push_back(Shown(AnsweredObject(exchange, item)));
}

void AuditTrail::Finish(const Exchange& exchange, http::Response& response) {
  response.headers.Set("Audit-Id", event_.id);
  event_.code = response.websocket ? 101 : response.status;
  if (Shows(AuditLevel::kRequest)) {
    Value sent = SentObject(exchange);
    withholds_ = IsSecretKind(sent) && !exchange.options.audit.reveal_secrets;
    if (!withholds_) event_.request_object = Shown(std::move(sent));
  }
  if (event_.failure && withholds_ && !exchange.request.body.empty()) {
    event_.failure->clear_message();
    event_.failure->mutable_details()->clear_causes();
  }
  if (event_.failure && Shows(AuditLevel::kRequestResponse)) {
    event_.response_object = ToValue(Object(*event_.failure));
  }
  const bool lasts =
      exchange.info.verb == Verb::kWatch || exchange.info.forwarded || event_.code == 101;
  if (event_.user.name.empty()) return RecordOrLog(AuditStage::kResponseStarted);
  if (lasts) RecordOrLog(AuditStage::kResponseStarted);
  if (!lasts || response.stream == nullptr) return RecordOrLog(AuditStage::kResponseComplete);
  response.stream->WhenGone(
      [self = shared_from_this()] { self->RecordOrLog(AuditStage::kResponseComplete); });
}

Value AuditTrail::Shown(Value object) const {
  Value* const metadata = object.Find("metadata");
  if (choice_.omit_managed_fields && metadata != nullptr && metadata->is_map()) {
    metadata->mutable_map().Erase("managedFields");
  }
  return object;
}

void AuditTrail::Record(AuditStage stage) {
  if (choice_.omitted_stages.contains(stage)) return;
  event_.stage = stage;
  event_.time = stage == AuditStage::kRequestReceived ? event_.received : clock_->Now();
  record_(event_);
}

void AuditTrail::RecordOrLog(AuditStage stage) {
  if (const absl::Status recorded = Guarded([&] { Record(stage); }); !recorded.ok()) {
    logger_.Log(LogLevel::kError, "an audit event was lost",
                {{"cause", ToStd(recorded.message())}});
  }
}

}  // namespace keelson::apiserver
