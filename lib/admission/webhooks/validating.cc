// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <system_error>
#include <utility>
#include <vector>

#include "admission/webhooks/hook_source.h"
#include "base/guarded.h"
#include "keelson/admission/plugin.h"
#include "keelson/admission/webhooks.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"

namespace keelson::admission {
namespace {

constexpr std::size_t kMaxParallelCalls = 64;

struct Consultation {
  const Hook* hook;
  Review review;
  absl::StatusOr<v1::AdmissionResponse> response = absl::UnknownError("it was not called");
};

// The caller's thread takes a share, so one webhook needs no other.
void SendTogether(const Context& ctx, std::vector<Consultation>& consultations) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&, depth = webhook::Nesting::Depth()] {
    const webhook::Nesting nesting(depth);
    for (std::size_t i = next++; i < consultations.size(); i = next++) {
      Consultation& each = consultations[i];
      each.response = Guarded([&] { return each.hook->Send(ctx, std::move(each.review)); });
    }
  };
  std::vector<Thread> helpers;
  try {
    while (helpers.size() + 1 < std::min(consultations.size(), kMaxParallelCalls)) {
      helpers.emplace_back([&](const Context&) { work(); });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
  }
  work();
}

absl::Status ConsultAll(const HookSource::Configurations& configurations, Subject subject) {
  std::vector<Consultation> consultations;
  for (const auto& configuration : configurations) {
    for (const Hook& hook : *configuration) {
      KEELSON_ASSIGN_OR_RETURN(const std::optional<ServedVersion> version, hook.Match(subject));
      if (!version) continue;
      KEELSON_ASSIGN_OR_RETURN(Review review, hook.Prepare(subject, *version));
      consultations.push_back({&hook, std::move(review)});
    }
  }
  SendTogether(subject.ctx(), consultations);
  absl::Status verdict;
  for (const Consultation& each : consultations) {
    verdict.Update(each.hook->Judge(subject, each.response));
  }
  return verdict;
}

class ValidatingWebhooks final : public Admission {
 public:
  explicit ValidatingWebhooks(std::shared_ptr<HookSource> source) : source_(std::move(source)) {}

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    KEELSON_ASSIGN_OR_RETURN(const auto configurations, source_->For(request));
    if (configurations == nullptr) return absl::OkStatus();
    return ConsultAll(*configurations, Subject(request, object, source_->namespaces()));
  }

  absl::Status ValidateConnect(const AdmissionRequest& request, const Value& options) override {
    KEELSON_ASSIGN_OR_RETURN(const auto configurations, source_->For(request));
    if (configurations == nullptr) return absl::OkStatus();
    return ConsultAll(*configurations, Subject(request, options, source_->namespaces()));
  }

 private:
  const std::shared_ptr<HookSource> source_;
};

}  // namespace

Extension ValidatingAdmissionWebhook(std::shared_ptr<webhook::ServiceResolver> resolver) {
  return Plugin("ValidatingAdmissionWebhook",
                [resolver](Assembly& assembly) -> absl::StatusOr<std::shared_ptr<Admission>> {
                  KEELSON_ASSIGN_OR_RETURN(
                      auto source,
                      HookSource::Create(assembly, ValidatingWebhookConfigurations(), resolver));
                  return std::make_shared<ValidatingWebhooks>(std::move(source));
                });
}

}  // namespace keelson::admission
