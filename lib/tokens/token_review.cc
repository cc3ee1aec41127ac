// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "base/strings.h"
#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/api/users.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"
#include "tokens/routes.h"

namespace keelson::tokens {
namespace {

using authentication::v1::TokenReview;
using authentication::v1::TokenReviewStatus;

TokenReviewStatus Accepted(Verdict verdict) {
  User& user = verdict.user;
  if (!IsInGroup(user, kAuthenticatedGroup)) user.groups.emplace_back(kAuthenticatedGroup);
  TokenReviewStatus status;
  status.set_authenticated(true);
  status.mutable_audiences()->Add(verdict.audiences.begin(), verdict.audiences.end());
  api::SetUser(user, *status.mutable_user());
  return status;
}

class TokenReviews final : public rest::Creator {
 public:
  explicit TokenReviews(std::shared_ptr<Verifier> verifier) : verifier_(std::move(verifier)) {}

  // Before the first request.
  void Consult(const std::vector<std::shared_ptr<Authenticator>>& authenticators) {
    authenticators_.assign(authenticators.begin(), authenticators.end());
  }

  const Kind& kind() const override { return KindOf<TokenReview>(); }
  bool checks_bodies() const override { return true; }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    TokenReview& review = object.As<TokenReview>();
    if (review.spec().token().empty()) return BadRequestError("spec.token must hold a token");
    if (options.check) KEELSON_RETURN_IF_ERROR(options.check(&object, nullptr));
    Audiences wanted(review.spec().audiences().begin(), review.spec().audiences().end());
    if (wanted.empty()) wanted = verifier_->api_audiences();
    KEELSON_ASSIGN_OR_RETURN(*review.mutable_status(),
                             Review(call.ctx, review.spec().token(), wanted));
    return SharedObject(std::move(object));
  }

 private:
  absl::StatusOr<TokenReviewStatus> Review(const Context& ctx, const std::string& token,
                                           const Audiences& wanted) const {
    TokenReviewStatus refused;
    refused.set_error("invalid bearer token");
    for (const auto& held : authenticators_) {
      const std::shared_ptr<Authenticator> authenticator = held.lock();
      if (authenticator == nullptr) return ServerStoppedError();
      absl::StatusOr<std::optional<Verdict>> verdict =
          authenticator == verifier_ ? verifier_->Verify(ctx, token, wanted)
                                     : AskOther(ctx, *authenticator, token, wanted);
      if (!verdict.ok()) {
        refused.set_error(Cat(refused.error(), ": ", verdict.status().message()));
      } else if (std::optional<Verdict>& found = *verdict) {
        return Accepted(*std::move(found));
      }
    }
    return refused;
  }

  // Any other authenticator vouches for a token towards this server alone, and its errors are not
  // for callers.
  std::optional<Verdict> AskOther(const Context& ctx, Authenticator& other,
                                  const std::string& token, const Audiences& wanted) const {
    Audiences common = CommonAudiences(verifier_->api_audiences(), wanted);
    if (common.empty()) return std::nullopt;
    const http::Request request{.headers = {{"Authorization", "Bearer " + token}}};
    std::optional<User> user = other.Authenticate(ctx, request).value_or(std::nullopt);
    if (!user) return std::nullopt;
    return Verdict{*std::move(user), std::move(common)};
  }

  const std::shared_ptr<Verifier> verifier_;
  std::vector<std::weak_ptr<Authenticator>> authenticators_;
};

}  // namespace

void AddTokenReviews(Assembly& assembly, std::shared_ptr<Verifier> verifier) {
  const auto reviews = std::make_shared<TokenReviews>(std::move(verifier));
  assembly.routes.push_back({.resource = KindOf<TokenReview>(), .service = reviews});
  assembly.on_assembled.emplace_back(
      [reviews](const ApiServerOptions& api) { reviews->Consult(api.authenticators); });
}

}  // namespace keelson::tokens
