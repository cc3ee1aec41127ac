// SPDX-License-Identifier: Apache-2.0
#include "aggregated/certificates.h"

#include <algorithm>
#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/apiserver/request_header.h"
#include "keelson/base/json.h"
#include "keelson/http/tls.h"

namespace keelson::aggregated {
namespace {

constexpr char kPublishedName[] = "extension-apiserver-authentication";

absl::Status AboutPublished(const absl::Status& error) {
  return Explained(Cat("the cluster's ConfigMap kube-system/", kPublishedName), error);
}

std::string EntryOf(const core::v1::ConfigMap& map, const std::string& key) {
  const auto found = map.data().find(key);
  return found != map.data().end() ? found->second : "";
}

absl::StatusOr<RequestHeaderOptions> ProxiesIn(const core::v1::ConfigMap& map) {
  RequestHeaderOptions options{.authorities = EntryOf(map, "requestheader-client-ca-file")};
  for (const auto& [key, names] :
       {std::pair{"requestheader-allowed-names", &options.allowed_names},
        {"requestheader-username-headers", &options.username_headers},
        {"requestheader-uid-headers", &options.uid_headers},
        {"requestheader-group-headers", &options.group_headers},
        {"requestheader-extra-headers-prefix", &options.extra_header_prefixes}}) {
    const std::string text = EntryOf(map, key);
    const absl::StatusOr<Value> list = ParseJson(text.empty() ? "[]" : text);
    if (!list.ok() || !(list->is_array() || list->is_null())) {
      return absl::InvalidArgumentError(Cat(key, " is not a JSON list"));
    }
    names->clear();
    for (const Value& name : list->as_array()) names->push_back(name.as_string());
  }
  return options;
}

}  // namespace

absl::Status ClusterCertificates::Load(const Context& ctx) {
  const absl::StatusOr<core::v1::ConfigMap> published = maps_.Get(ctx, kPublishedName);
  KEELSON_RETURN_IF_ERROR(AboutPublished(published.status()));
  KEELSON_RETURN_IF_ERROR(AboutPublished(Use(*published)));
  if (trust()->proxies != nullptr) return absl::OkStatus();
  return AboutPublished(absl::FailedPreconditionError(
      "it names no front proxy; the cluster's API server needs --requestheader-client-ca-file"));
}

absl::Status ClusterCertificates::Follow(const Context& ctx) {
  const WatchOptions options{.fields = Cat("metadata.name=", kPublishedName),
                             .timeout = absl::Minutes(10)};
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(Watch<core::v1::ConfigMap> watch, maps_.Watch(ctx, options));
    while (true) {
      KEELSON_ASSIGN_OR_RETURN(const auto event, watch.Next(ctx));
      if (!event) break;
      // One that is deleted is made again at once, and meanwhile takes no trust away.
      if (event->type != EventType::kDeleted)
        KEELSON_RETURN_IF_ERROR(AboutPublished(Use(event->object)));
    }
    KEELSON_RETURN_IF_ERROR(ctx.Sleep(absl::Milliseconds(100)));
  }
}

absl::Status ClusterCertificates::Use(const core::v1::ConfigMap& published) {
  auto trust = std::make_shared<Trust>();
  if (const std::string users = EntryOf(published, "client-ca-file"); !users.empty()) {
    KEELSON_ASSIGN_OR_RETURN(trust->authorities, http::CertificatesIn(users));
    KEELSON_ASSIGN_OR_RETURN(trust->of_users, http::Fingerprints(users));
  }
  KEELSON_ASSIGN_OR_RETURN(RequestHeaderOptions proxies, ProxiesIn(published));
  if (!proxies.authorities.empty()) {
    KEELSON_ASSIGN_OR_RETURN(
        trust->proxies, MakeRequestHeaderAuthenticator(std::move(proxies), trust->authorities));
    trust->authorities += trust->proxies->Authorities();
  }
  const std::lock_guard lock(mutex_);
  trust_ = std::move(trust);
  return absl::OkStatus();
}

std::shared_ptr<const ClusterCertificates::Trust> ClusterCertificates::trust() const {
  const std::lock_guard lock(mutex_);
  return trust_;
}

bool ClusterCertificates::IsProxy(const http::PeerCertificate& certificate) const {
  const std::shared_ptr<const Trust> now = trust();
  return now->proxies != nullptr && now->proxies->IsProxy(certificate);
}

absl::StatusOr<std::optional<User>> ClusterCertificates::Authenticate(
    const Context& ctx, const http::Request& request) {
  const std::optional<http::PeerCertificate>& peer = request.peer_certificate;
  if (!peer) return std::nullopt;
  const std::shared_ptr<const Trust> now = trust();
  const bool of_a_user = std::ranges::count(now->of_users, peer->authority) > 0;
  if (now->proxies != nullptr && (!of_a_user || now->proxies->IsProxy(*peer))) {
    return now->proxies->Authenticate(ctx, request);
  }
  return of_a_user ? subjects_->Authenticate(ctx, request) : std::nullopt;
}

}  // namespace keelson::aggregated
