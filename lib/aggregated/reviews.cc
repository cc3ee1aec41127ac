// SPDX-License-Identifier: Apache-2.0
#include "aggregated/reviews.h"

#include <atomic>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "aggregated/review_cache.h"
#include "base/strings.h"
#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/api/authorization/v1/types.pb.h"
#include "keelson/api/users.h"
#include "keelson/client/api.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson::aggregated {
namespace {

using authentication::v1::TokenReview;
using authorization::v1::SubjectAccessReview;

constexpr absl::Duration kReviewTimeout = absl::Seconds(10);
// Whoever sends an unknown token is nobody yet, and so has no share of the server's slots.
constexpr int kMaxTokenReviewsAtOnce = 128;
constexpr std::size_t kMaxReviewedTokenBytes = 64 << 10;

// With no reason of the cluster's, which would pass for this server's answer to its caller.
absl::Status ReviewFailed(std::string_view kind, const absl::Status& cause) {
  return absl::UnavailableError(Cat("the cluster gave no ", kind, ": ", cause.message()));
}

class TokenReviewer final : public Authenticator {
 public:
  TokenReviewer(const AggregatedOptions& options, std::shared_ptr<Clock> clock)
      : reviews_(options.cluster.value()), cache_(options, std::move(clock)) {}

  absl::StatusOr<std::optional<User>> Authenticate(const Context& ctx,
                                                   const http::Request& request) override {
    const std::string_view token = BearerToken(request);
    if (token.empty()) return std::nullopt;
    if (token.size() > kMaxReviewedTokenBytes)
      return absl::UnauthenticatedError("the token is too long");
    KEELSON_ASSIGN_OR_RETURN(User user, cache_.Get(token, [&] { return Ask(ctx, token); }));
    if (user.name.empty()) return absl::UnauthenticatedError("the cluster does not know the token");
    return user;
  }

 private:
  absl::StatusOr<User> Ask(const Context& ctx, std::string_view token) {
    const absl::Cleanup leave = [this] { --under_way_; };
    if (++under_way_ > kMaxTokenReviewsAtOnce) {
      return TooManyRequestsError("too many tokens are being reviewed", 1);
    }
    TokenReview review;
    review.mutable_spec()->set_token(std::string(token));
    const auto answer = reviews_.Create(ctx.WithTimeout(kReviewTimeout), std::move(review));
    if (!answer.ok()) return ReviewFailed("TokenReview", answer.status());
    if (!answer->status().authenticated()) return User();
    return api::UserIn(answer->status().user());
  }

  const Api<TokenReview> reviews_;
  ReviewCache<User> cache_;  // One with no name was refused.
  std::atomic<int> under_way_ = 0;
};

SubjectAccessReview ReviewOf(const User& user, const Access& access) {
  SubjectAccessReview review;
  authorization::v1::SubjectAccessReviewSpec& spec = *review.mutable_spec();
  api::SetUser(user, spec);
  if (!access.is_resource()) {
    spec.mutable_non_resource_attributes()->set_verb(access.verb);
    spec.mutable_non_resource_attributes()->set_path(access.path);
    return review;
  }
  authorization::v1::ResourceAttributes& what = *spec.mutable_resource_attributes();
  what.set_verb(access.verb);
  what.set_group(access.resource.group);
  what.set_version(access.resource.version);
  what.set_resource(access.resource.resource);
  what.set_subresource(access.subresource);
  what.set_namespace_(access.namespace_);
  what.set_name(access.name);
  return review;
}

class AccessReviewer final : public Authorizer {
 public:
  AccessReviewer(const AggregatedOptions& options, std::shared_ptr<Clock> clock)
      : reviews_(options.cluster.value()), cache_(options, std::move(clock)) {}

  Decision Authorize(const Context& ctx, const User& user, const Access& access) override {
    const SubjectAccessReview review = ReviewOf(user, access);
    const absl::StatusOr<std::string> question = Encode(Object(review), Format::kProtobuf);
    if (!question.ok()) return {.error = question.status()};
    const absl::StatusOr<Decision> decision =
        cache_.Get(*question, [&] { return Ask(ctx, review); });
    return decision.value_or(Decision{.error = decision.status()});
  }

 private:
  absl::StatusOr<Decision> Ask(const Context& ctx, const SubjectAccessReview& review) const {
    const auto answer = reviews_.Create(ctx.WithTimeout(kReviewTimeout), review);
    if (!answer.ok()) return ReviewFailed("SubjectAccessReview", answer.status());
    const authorization::v1::SubjectAccessReviewStatus& status = answer->status();
    Decision decision{.reason = Abbreviate(status.reason())};
    if (status.allowed()) decision.verdict = Decision::kAllow;
    if (status.denied()) decision.verdict = Decision::kDeny;
    return decision;
  }

  const Api<SubjectAccessReview> reviews_;
  ReviewCache<Decision> cache_;
};

}  // namespace

std::shared_ptr<Authenticator> MakeTokenReviewer(const AggregatedOptions& options,
                                                 std::shared_ptr<Clock> clock) {
  return std::make_shared<TokenReviewer>(options, std::move(clock));
}

std::shared_ptr<Authorizer> MakeAccessReviewer(const AggregatedOptions& options,
                                               std::shared_ptr<Clock> clock) {
  return std::make_shared<AccessReviewer>(options, std::move(clock));
}

}  // namespace keelson::aggregated
