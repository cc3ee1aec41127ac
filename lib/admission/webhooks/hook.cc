// SPDX-License-Identifier: Apache-2.0
#include "admission/webhooks/hook.h"

#include <algorithm>
#include <chrono>
#include <type_traits>
#include <utility>

#include "admission/audit.h"
#include "admission/matching/variables.h"
#include "admission/webhooks/configuration.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/admission.h"
#include "keelson/meta/errors.h"
#include "keelson/rules/webhook_client.h"

namespace keelson::admission {
namespace {

using admissionregistration::v1::MutatingWebhook;
using admissionregistration::v1::ValidatingWebhook;

constexpr int kDefaultTimeoutSeconds = 10;
constexpr int kMaxTimeoutSeconds = 30;
// A webhook that changes the object that it is asked about would have the write retried for ever.
constexpr int kMaxAttempts = 500;

// What keeps a webhook from being called at all.
template <typename Webhook>
absl::Status CallFault(const Webhook& source) {
  FieldErrors errors;
  const rules::Field root(errors);
  rules::ValidateWebhookClient(source.client_config(), root / "clientConfig");
  if (ReviewVersionAmong(source.admission_review_versions()) == nullptr) {
    (root / "admissionReviewVersions").Required("must include v1 or v1beta1");
  }
  return errors.empty() ? absl::OkStatus() : absl::InvalidArgumentError(errors.begin()->ToString());
}

void Count(const std::shared_ptr<Counter>& counter) {
  if (counter != nullptr) counter->Add();
}

}  // namespace

template <typename Webhook>
Hook::Hook(const Object& configuration, const Webhook& source, const HookSurroundings& surroundings)
    : name_(source.name()),
      mutating_(std::is_same_v<Webhook, MutatingWebhook>),
      ignores_failure_(source.failure_policy() == "Ignore"),
      allows_dry_run_(AllowsDryRun(source.side_effects())),
      timeout_(absl::Seconds(source.timeout_seconds() > 0
                                 ? std::min(source.timeout_seconds(), kMaxTimeoutSeconds)
                                 : kDefaultTimeoutSeconds)),
      matcher_(Matcher::OfWebhook(source)),
      conditions_(source.match_conditions(), cel::DeclareAdmissionVariables()),
      caller_(webhook::TargetOf(source.client_config()), surroundings.resolver),
      logger_(surroundings.logger),
      series_(MakeSeries(*surroundings.metrics, name_, mutating_)) {
  if constexpr (std::is_same_v<Webhook, MutatingWebhook>) {
    reinvocable_ = source.reinvocation_policy() == "IfNeeded";
  }
  if (const std::string* spoken = ReviewVersionAmong(source.admission_review_versions())) {
    review_version_ = *spoken;
  }
  for (const absl::Status& found : {matcher_.fault(), conditions_.fault(), CallFault(source)}) {
    if (found.ok()) continue;
    fault_ = absl::InvalidArgumentError(Cat("mend or delete the ", configuration.gvk().kind, " ",
                                            Quote(configuration.metadata().name()), ": ",
                                            found.message()));
    break;
  }
}

template Hook::Hook(const Object&, const MutatingWebhook&, const HookSurroundings&);
template Hook::Hook(const Object&, const ValidatingWebhook&, const HookSurroundings&);

Hook::Series Hook::MakeSeries(MetricRegistry& metrics, const std::string& name, bool mutating) {
  const MetricLabels labels = {{"name", name}, {"type", mutating ? "admit" : "validating"}};
  return {metrics
              .MakeHistogram("apiserver_admission_webhook_admission_duration_seconds",
                             "How long calls to an admission webhook took.",
                             {0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25}, labels)
              .value_or(nullptr),
          metrics
              .MakeCounter("apiserver_admission_webhook_rejection_count",
                           "Requests that a webhook denied, or that its failure refused.", labels)
              .value_or(nullptr),
          metrics
              .MakeCounter("apiserver_admission_webhook_fail_open_count",
                           "Requests that went on although a webhook failed.", labels)
              .value_or(nullptr)};
}

absl::StatusOr<std::optional<ServedVersion>> Hook::Match(Subject& subject) const {
  // A broken webhook must not keep objects from being deleted.
  if (!fault_.ok() && subject.request().operation == AdmissionRequest::kDelete) return std::nullopt;
  absl::StatusOr<std::optional<ServedVersion>> version = matcher_.Match(subject);
  if (version.ok() && !*version) return version;
  absl::StatusOr<bool> hold = true;
  if (version.ok() && !conditions_.empty()) {
    KEELSON_ASSIGN_OR_RETURN(const Variables variables,
                             Variables::Create(subject, **version, Variables::kWithoutNamespace));
    hold = conditions_.Evaluate(subject.ctx(), variables.bindings());
  }
  if (hold.ok() && !*hold) return std::nullopt;
  if (fault_.ok() && hold.ok()) return version;
  KEELSON_RETURN_IF_ERROR(fault_.ok() ? ConditionsFailed(subject, hold.status())
                                      : Failed(subject, fault_));
  return std::nullopt;
}

absl::Status Hook::ConditionsFailed(const Subject& subject, const absl::Status& cause) const {
  // Under Fail, Kubernetes has another code for this than for a failed call.
  absl::Status verdict = Failed(subject, cause);
  if (verdict.ok() || subject.ctx().done()) return verdict;
  return ForbiddenError(
      subject.requested().resource.group_resource(), subject.name(),
      Cat(cause.message(), " (in the matchConditions of webhook ", Quote(name_), ")"));
}

absl::StatusOr<Review> Hook::Prepare(Subject& subject, const ServedVersion& version) const {
  if (subject.request().dry_run && !allows_dry_run_) {
    return BadRequestError(Cat("admission webhook ", Quote(name_), " does not support dry run"));
  }
  if (subject.request().attempt > kMaxAttempts) {
    return ConflictError(subject.request().resource, subject.name(),
                         Cat("the object has been modified during each of ", kMaxAttempts,
                             " attempts, perhaps by admission webhook ", Quote(name_)));
  }
  return MakeReview(subject, version, review_version_);
}

absl::StatusOr<v1::AdmissionResponse> Hook::Send(const Context& ctx, Review review) const {
  const auto start = std::chrono::steady_clock::now();
  const absl::StatusOr<Value> reply =
      caller_.Post(ctx, std::exchange(review.json, {}), {.timeout = timeout_});
  if (series_.durations != nullptr) {
    series_.durations->Observe(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  if (reply.ok()) return ReadResponse(*reply, review, mutating_);
  return absl::Status(reply.status().code(),
                      Cat("failed to call webhook: ", reply.status().message()));
}

absl::Status Hook::Judge(const Subject& subject,
                         const absl::StatusOr<v1::AdmissionResponse>& response) const {
  if (!response.ok()) return Failed(subject, response.status());
  for (const std::string& warning : response->warnings()) {
    if (!warning.empty()) subject.request().call.Warn(warning);
  }
  for (const auto& [key, value] : response->audit_annotations()) {
    AddAuditAnnotation(logger_, subject.request(), subject.name(), Cat(name_, "/", key), value);
  }
  if (response->allowed()) return absl::OkStatus();
  Count(series_.rejections);
  return DenialError(name_, *response);
}

absl::Status Hook::Failed(const Subject& subject, const absl::Status& cause) const {
  // The request's own end is no failure of the webhook, and must not let the request through.
  KEELSON_RETURN_IF_ERROR(subject.ctx().status());
  if (!ignores_failure_) {
    Count(series_.rejections);
    return InternalError(Cat("failed calling webhook ", Quote(name_), ": ", cause.message()));
  }
  Count(series_.failed_open);
  logger_.Log(LogLevel::kWarning, "a webhook failed, and its failurePolicy is Ignore",
              {{"webhook", name_}, {"error", ToStd(cause.message())}});
  return absl::OkStatus();
}

}  // namespace keelson::admission
