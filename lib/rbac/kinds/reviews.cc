// SPDX-License-Identifier: Apache-2.0
//
// The resources that answer a question and store nothing.
#include "rbac/kinds/reviews.h"

#include <type_traits>

#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/api/authorization/v1/types.pb.h"
#include "keelson/api/users.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"
#include "keelson/rules/field.h"
#include "keelson/server/stores.h"

namespace keelson::rbac {
namespace {

using authentication::v1::SelfSubjectReview;
using authorization::v1::LocalSubjectAccessReview;
using authorization::v1::SelfSubjectAccessReview;
using authorization::v1::SelfSubjectRulesReview;
using authorization::v1::SubjectAccessReview;

// Replies with the object that it was sent, once `answer` has filled in its status. Admission sees
// only what `validate`, which may be empty, has passed.
template <typename T>
class Review final : public rest::Creator {
 public:
  using Validate = std::function<absl::Status(const rest::Call&, const T&)>;
  using Answer = std::function<absl::Status(const rest::Call&, T&)>;

  Review(Validate validate, Answer answer)
      : validate_(std::move(validate)), answer_(std::move(answer)) {}

  const Kind& kind() const override { return KindOf<T>(); }
  bool checks_bodies() const override { return true; }

  absl::StatusOr<SharedObject> Create(const rest::Call& call, Object object,
                                      const rest::CreateOptions& options) override {
    if (validate_) KEELSON_RETURN_IF_ERROR(validate_(call, object.As<T>()));
    if (options.check) KEELSON_RETURN_IF_ERROR(options.check(&object, nullptr));
    object.As<T>().clear_status();
    KEELSON_RETURN_IF_ERROR(answer_(call, object.As<T>()));
    return SharedObject(std::move(object));
  }

 private:
  const Validate validate_;
  const Answer answer_;
};

template <typename T>
void AddReview(Assembly& assembly, typename Review<T>::Validate validate,
               typename Review<T>::Answer answer) {
  assembly.routes.push_back(
      {.resource = KindOf<T>(),
       .service = std::make_shared<Review<T>>(std::move(validate), std::move(answer))});
}

template <typename T>
absl::Status ValidateAccessReview(const rest::Call& call, const T& review) {
  FieldErrors errors;
  const rules::Field root(errors);
  const auto& spec = review.spec();
  const rules::Field resource = root / "spec" / "resourceAttributes";
  const rules::Field url = root / "spec" / "nonResourceAttributes";
  if (spec.has_resource_attributes() == spec.has_non_resource_attributes()) {
    (spec.has_resource_attributes() ? url : resource)
        .Invalid(nullptr, "give exactly one of resourceAttributes and nonResourceAttributes");
  }
  if constexpr (!std::is_same_v<T, SelfSubjectAccessReview>) {
    if (spec.user().empty() && spec.groups().empty()) {
      (root / "spec" / "user").Invalid("", "give a user or a group");
    }
  }
  ObjectMeta metadata = review.metadata();
  metadata.clear_managed_fields();
  if constexpr (std::is_same_v<T, LocalSubjectAccessReview>) {
    metadata.clear_namespace_();
    if (spec.has_resource_attributes() &&
        spec.resource_attributes().namespace_() != call.namespace_) {
      (resource / "namespace")
          .Invalid(spec.resource_attributes().namespace_(), "must match metadata.namespace");
    }
    if (spec.has_non_resource_attributes()) url.Invalid(nullptr, "a local review has no URLs");
  }
  if (!Equal(metadata, ObjectMeta())) (root / "metadata").Invalid(metadata, "must be empty");
  // Kubernetes leaves the kind out of this error.
  return errors.empty() ? absl::OkStatus() : InvalidError({KindOf<T>().gvk.group, ""}, "", errors);
}

User SubjectOf(const rest::Call& call, const authorization::v1::SelfSubjectAccessReviewSpec&) {
  return call.user;
}

User SubjectOf(const rest::Call&, const authorization::v1::SubjectAccessReviewSpec& spec) {
  return api::UserIn(spec);
}

Access AccessOf(const authorization::v1::ResourceAttributes& asked) {
  // An empty resource would read as a URL. Only a wildcard matches it, as only one matches this.
  return {.verb = asked.verb(),
          .resource = {asked.group(), asked.version(),
                       asked.resource().empty() ? "*" : asked.resource()},
          .subresource = asked.subresource(),
          .namespace_ = asked.namespace_(),
          .name = asked.name()};
}

template <typename T>
void AddAccessReview(Assembly& assembly, const std::shared_ptr<const FinalAccess>& deciders) {
  AddReview<T>(assembly, ValidateAccessReview<T>, [deciders](const rest::Call& call, T& review) {
    const auto& spec = review.spec();
    const Access access = spec.has_resource_attributes()
                              ? AccessOf(spec.resource_attributes())
                              : Access{.verb = spec.non_resource_attributes().verb(),
                                       .path = spec.non_resource_attributes().path()};
    const std::shared_ptr<Authorizer> authorizer = deciders->authorizer.lock();
    if (authorizer == nullptr) return ServerStoppedError();
    const Decision decision = authorizer->Authorize(call.ctx, SubjectOf(call, spec), access);
    review.mutable_status()->set_allowed(decision.verdict == Decision::kAllow);
    review.mutable_status()->set_denied(decision.verdict == Decision::kDeny);
    review.mutable_status()->set_reason(decision.reason);
    return absl::OkStatus();
  });
}

absl::Status ValidateRulesReview(const rest::Call&, const SelfSubjectRulesReview& review) {
  if (!review.spec().namespace_().empty()) return absl::OkStatus();
  return BadRequestError("spec.namespace must name a namespace");
}

absl::Status ReviewRules(RbacPolicy& policy, const FinalAccess& access, const rest::Call& call,
                         SelfSubjectRulesReview& review) {
  const std::string place = review.spec().namespace_();
  KEELSON_ASSIGN_OR_RETURN(const PolicyRules held, policy.RulesOf(call.ctx, call.user, place));
  review.Clear();
  if (!access.by_rules_alone) {
    review.mutable_status()->set_incomplete(true);
    review.mutable_status()->set_evaluation_error(
        "another authorizer takes part, whose rules cannot be listed");
  }
  for (const v1::PolicyRule& rule : held) {
    if (!rule.resources().empty()) {
      auto& out = *review.mutable_status()->add_resource_rules();
      *out.mutable_verbs() = rule.verbs();
      *out.mutable_api_groups() = rule.api_groups();
      *out.mutable_resources() = rule.resources();
      *out.mutable_resource_names() = rule.resource_names();
    } else {
      auto& out = *review.mutable_status()->add_non_resource_rules();
      *out.mutable_verbs() = rule.verbs();
      *out.mutable_non_resource_urls() = rule.non_resource_urls();
    }
  }
  return absl::OkStatus();
}

}  // namespace

void AddReviews(Assembly& assembly, const std::shared_ptr<RbacPolicy>& policy,
                const std::shared_ptr<const FinalAccess>& access) {
  AddAccessReview<SubjectAccessReview>(assembly, access);
  AddAccessReview<SelfSubjectAccessReview>(assembly, access);
  AddAccessReview<LocalSubjectAccessReview>(assembly, access);
  AddReview<SelfSubjectRulesReview>(
      assembly, ValidateRulesReview,
      [policy, access](const rest::Call& call, SelfSubjectRulesReview& review) {
        return ReviewRules(*policy, *access, call, review);
      });
  AddReview<SelfSubjectReview>(
      assembly, nullptr,
      [clock = assembly.api.clock](const rest::Call& call, SelfSubjectReview& review) {
        review.Clear();
        *review.mutable_metadata()->mutable_creation_timestamp() = MakeTime(clock->Now());
        api::SetUser(call.user, *review.mutable_status()->mutable_user_info());
        return absl::OkStatus();
      });
}

}  // namespace keelson::rbac
