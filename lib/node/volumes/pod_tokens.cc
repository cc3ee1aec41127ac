// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/pod_tokens.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/request.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"

namespace keelson::node {
namespace {

constexpr absl::Duration kMaxTokenAge = absl::Hours(24);

absl::StatusOr<authentication::v1::TokenRequestStatus> RequestPodToken(
    const Context& ctx, const VolumeRequest& request,
    const core::v1::ServiceAccountTokenProjection& wanted) {
  using authentication::v1::TokenRequest;
  const meta::v1::ObjectMeta& pod = request.pod.metadata();
  Object asked = KindOf<TokenRequest>().New();
  authentication::v1::TokenRequestSpec& spec = *asked.As<TokenRequest>().mutable_spec();
  if (!wanted.audience().empty()) spec.add_audiences(wanted.audience());
  if (wanted.has_expiration_seconds()) spec.set_expiration_seconds(wanted.expiration_seconds());
  authentication::v1::BoundObjectReference& bound = *spec.mutable_bound_object_ref();
  bound.set_api_version("v1");
  bound.set_kind("Pod");
  bound.set_name(pod.name());
  bound.set_uid(pod.uid());
  KEELSON_ASSIGN_OR_RETURN(std::string body, Encode(asked, Format::kJson));
  const std::string& account = request.pod.spec().service_account_name();
  RequestBuilder post(request.client, "POST");
  post.Namespace(pod.namespace_()).Resource("serviceaccounts");
  post.Name(account.empty() ? "default" : account).SubResource("token").Body(std::move(body));
  KEELSON_ASSIGN_OR_RETURN(const ApiReply reply, post.Do(ctx));
  KEELSON_ASSIGN_OR_RETURN(const Object issued,
                           Decode(reply.body, Format::kJson, KindOf<TokenRequest>()));
  return issued.As<TokenRequest>().status();
}

}  // namespace

absl::StatusOr<std::string> PodTokens::Get(const Context& ctx, const VolumeRequest& request,
                                           const core::v1::ServiceAccountTokenProjection& wanted) {
  Token& token = tokens_[Cat(wanted.expiration_seconds(), " ", wanted.audience())];
  const absl::Time now = request.client.options().clock->Now();
  if (now < token.renew) return token.text;
  const auto issued = RequestPodToken(ctx, request, wanted);
  if (issued.ok()) {
    const absl::Time expires = ToTime(issued->expiration_timestamp());
    token = {issued->token(), now + std::min((expires - now) * 4 / 5, kMaxTokenAge), expires};
  } else if (now >= token.expires) {
    return absl::Status(issued.status().code(),
                        Cat("failed to fetch token: ", issued.status().message()));
  }
  return token.text;
}

}  // namespace keelson::node
