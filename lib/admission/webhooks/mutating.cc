// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "admission/webhooks/hook_source.h"
#include "base/strings.h"
#include "keelson/admission/plugin.h"
#include "keelson/admission/webhooks.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/patch.h"
#include "keelson/runtime/diff.h"

namespace keelson::admission {
namespace {

// The operations of a response's patch: none if it has no patch. An error is a failed call.
absl::StatusOr<Value> PatchIn(const v1::AdmissionResponse& response) {
  if (response.patch().empty()) return Value();
  absl::StatusOr<Value> patch = ParseJson(response.patch());
  const bool is_list = patch.ok() && (patch->is_null() || patch->is_array());
  if (!is_list || !std::ranges::all_of(patch->as_array(), &Value::is_map)) {
    return absl::InvalidArgumentError(
        Cat("received undecodable patch in webhook response: ",
            patch.ok() ? "it is not a list of operations" : patch.status().message()));
  }
  if (!patch->as_array().empty() && response.patch_type() != "JSONPatch") {
    return absl::InvalidArgumentError(
        Cat("unsupported patch type ", Quote(Abbreviate(response.patch_type()))));
  }
  return patch;
}

// One request's way through the mutating webhooks.
class MutatingRun {
 public:
  // Puts the edited JSON form of the subject's object in its place. Returns whether it differs.
  using Taker = std::function<absl::StatusOr<bool>(Value edited, const ServedVersion& version)>;

  // `take` is empty where there is no object.
  MutatingRun(const HookSource::Configurations& configurations, Subject& subject, Taker take)
      : configurations_(configurations), subject_(subject), take_(std::move(take)) {}

  // `between` runs if the first pass changes the object, and returns whether it did so too.
  absl::Status Run(const std::function<absl::StatusOr<bool>()>& between) {
    KEELSON_RETURN_IF_ERROR(Pass(/*again=*/false));
    if (!changed_) return absl::OkStatus();
    if (between) {
      KEELSON_ASSIGN_OR_RETURN(const bool changed, between());
      if (changed) NoteChange();
      subject_.ObjectChanged();
    }
    return Pass(/*again=*/true);
  }

 private:
  absl::Status Pass(bool again) {
    for (const auto& configuration : configurations_) {
      for (const Hook& hook : *configuration) {
        if (again && !outdated_.contains(&hook)) continue;
        KEELSON_ASSIGN_OR_RETURN(const std::optional<ServedVersion> version, hook.Match(subject_));
        if (!version) continue;
        KEELSON_RETURN_IF_ERROR(Consult(hook, *version));
        if (hook.wants_reinvocation()) called_.insert(&hook);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Consult(const Hook& hook, const ServedVersion& version) {
    KEELSON_ASSIGN_OR_RETURN(Review review, hook.Prepare(subject_, version));
    const auto response = hook.Send(subject_.ctx(), std::move(review));
    KEELSON_RETURN_IF_ERROR(hook.Judge(subject_, response));
    if (!response.ok()) return absl::OkStatus();
    const absl::StatusOr<Value> patch = PatchIn(*response);
    if (!patch.ok()) return hook.Failed(subject_, patch.status());
    return patch->as_array().empty() ? absl::OkStatus() : Apply(hook, *patch, version);
  }

  // No failure policy excuses a patch that does not apply.
  absl::Status Apply(const Hook& hook, const Value& patch, const ServedVersion& version) {
    const std::string who = Cat("admission webhook ", Quote(hook.name()));
    if (!take_) {
      return InternalError(
          Cat(who, " attempted to modify the object, which is not supported for this operation"));
    }
    KEELSON_ASSIGN_OR_RETURN(const Subject::Objects* before, subject_.In(version));
    absl::StatusOr<Value> after = JsonPatch(before->object, patch);
    if (!after.ok() || !after->is_map()) {
      return InternalError(Cat("the patch of ", who, " does not apply: ",
                               after.ok() ? "the result is no object" : after.status().message()));
    }
    const absl::StatusOr<bool> changed = take_(*std::move(after), version);
    if (!changed.ok()) {
      meta::v1::Status status = ToApiStatus(changed.status());
      Append(*status.mutable_message(), " (after the patch of ", who, ")");
      return FromApiStatus(status);
    }
    // As in Kubernetes, a request's first patch counts as a change, whatever it does.
    if (*changed || !changed_) NoteChange();
    subject_.ObjectChanged();
    return absl::OkStatus();
  }

  void NoteChange() {
    changed_ = true;
    outdated_.merge(called_);
  }

  const HookSource::Configurations& configurations_;
  Subject& subject_;
  const Taker take_;
  bool changed_ = false;
  // Those that want reinvocation and were called, and those of them that a change came after.
  std::set<const Hook*> called_;
  std::set<const Hook*> outdated_;
};

class MutatingWebhooks final : public Admission {
 public:
  explicit MutatingWebhooks(std::shared_ptr<HookSource> source) : source_(std::move(source)) {}

  absl::Status Mutate(const AdmissionRequest& request, Object& object) override {
    KEELSON_ASSIGN_OR_RETURN(const auto configurations, source_->For(request));
    if (configurations == nullptr) return absl::OkStatus();
    Subject subject(request, &object, source_->namespaces());
    const auto take = [&](const Value& edited,
                          const ServedVersion& version) -> absl::StatusOr<bool> {
      KEELSON_ASSIGN_OR_RETURN(Object after, request.origin->Read(edited, version, object));
      std::swap(object, after);
      return !Equal(object, after);
    };
    return MutatingRun(*configurations, subject, take).Run([&]() -> absl::StatusOr<bool> {
      if (!request.reinvoke_earlier) return false;
      const Object before = object;
      KEELSON_RETURN_IF_ERROR(request.reinvoke_earlier(object));
      return !Equal(object, before);
    });
  }

  absl::Status MutateDelete(const AdmissionRequest& request) override {
    KEELSON_ASSIGN_OR_RETURN(const auto configurations, source_->For(request));
    if (configurations == nullptr) return absl::OkStatus();
    Subject subject(request, static_cast<const Object*>(nullptr), source_->namespaces());
    return MutatingRun(*configurations, subject, nullptr).Run(nullptr);
  }

  absl::Status MutateConnect(const AdmissionRequest& request, Value& options) override {
    KEELSON_ASSIGN_OR_RETURN(const auto configurations, source_->For(request));
    if (configurations == nullptr) return absl::OkStatus();
    Subject subject(request, options, source_->namespaces());
    const auto take = [&options](Value edited, const ServedVersion& /*version*/) {
      options = std::move(edited);
      return true;
    };
    return MutatingRun(*configurations, subject, take).Run(nullptr);
  }

 private:
  const std::shared_ptr<HookSource> source_;
};

}  // namespace

Extension MutatingAdmissionWebhook(std::shared_ptr<webhook::ServiceResolver> resolver) {
  return Plugin("MutatingAdmissionWebhook",
                [resolver](Assembly& assembly) -> absl::StatusOr<std::shared_ptr<Admission>> {
                  KEELSON_ASSIGN_OR_RETURN(
                      auto source,
                      HookSource::Create(assembly, MutatingWebhookConfigurations(), resolver));
                  return std::make_shared<MutatingWebhooks>(std::move(source));
                });
}

}  // namespace keelson::admission
