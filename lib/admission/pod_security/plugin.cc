// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/plugin.h"

#include <algorithm>
#include <utility>

#include "admission/audit.h"
#include "admission/pod_security/pods.h"
#include "admission/pod_security/violations.h"
#include "base/strings.h"
#include "keelson/admission/pod_security.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/lookup.h"

namespace keelson::admission {
namespace pod_security {
namespace {

// Whether the new standard may refuse a pod that the old one let in.
bool MayBeStricter(const Standard& standard, const Standard& old) {
  return !standard.allows_all() && (standard.version != old.version || standard.level > old.level);
}

std::string WouldViolate(const Standard& standard, const Violations& found) {
  return Cat("would violate PodSecurity ", Quote(standard.ToString()), ": ", found.details);
}

class PodSecurityPlugin final : public Admission {
 public:
  // `pods` may be null.
  PodSecurityPlugin(PodSecurityOptions options, const Modes& defaults,
                    std::shared_ptr<Store> namespaces, std::shared_ptr<Store> pods, Logger logger)
      : options_(std::move(options)),
        defaults_(defaults),
        namespaces_(std::move(namespaces)),
        pods_(std::move(pods)),
        logger_(std::move(logger)) {}

  absl::Status Validate(const AdmissionRequest& request, const Object* object) override {
    if (object == nullptr) return absl::OkStatus();
    if (request.resource.resource == "pods") return ValidatePod(request, *object);
    if (!request.subresource.empty()) return absl::OkStatus();
    if (IsFor(request, "namespaces")) return ValidateNamespace(request, object->metadata());
    const core::v1::PodTemplateSpec* pattern = TemplateOf(*object);
    if (pattern == nullptr || IsExempt(request, pattern->spec())) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(const Modes modes, ModesIn(request.call));
    Audit(request, *object, modes.audit, pattern->metadata(), pattern->spec());
    Warn(request, modes.warn, pattern->metadata(), pattern->spec());
    return absl::OkStatus();
  }

 private:
  absl::Status ValidatePod(const AdmissionRequest& request, const Object& object) {
    const auto* pod = object.TryAs<core::v1::Pod>();
    if (pod == nullptr || IsExempt(request, pod->spec())) return absl::OkStatus();
    if (request.old != nullptr &&
        !RunsSomethingNew(pod->spec(), request.old->As<core::v1::Pod>().spec())) {
      return absl::OkStatus();
    }
    KEELSON_ASSIGN_OR_RETURN(const Modes modes, ModesIn(request.call));
    Audit(request, object, modes.audit, pod->metadata(), pod->spec());
    const Violations found = FindViolations(modes.enforce, pod->metadata(), pod->spec());
    if (!found.empty()) {
      return Refuse(
          request, object,
          Cat("violates PodSecurity ", Quote(modes.enforce.ToString()), ": ", found.details));
    }
    if (modes.warn != modes.enforce) Warn(request, modes.warn, pod->metadata(), pod->spec());
    return absl::OkStatus();
  }

  absl::Status ValidateNamespace(const AdmissionRequest& request,
                                 const ObjectMeta& metadata) const {
    FieldErrors errors;
    FieldErrors old_errors;
    const Modes modes = ModesOf(metadata.labels(), defaults_, errors);
    const Modes old = request.old == nullptr
                          ? Modes()
                          : ModesOf(request.old->metadata().labels(), defaults_, old_errors);
    if (!errors.empty() && !std::ranges::equal(errors, old_errors)) {
      return InvalidError({"", "Namespace"}, metadata.name(), errors);
    }
    if (request.old != nullptr && !MayBeStricter(modes.enforce, old.enforce)) {
      return absl::OkStatus();
    }
    if (std::ranges::count(options_.exempt_namespaces, metadata.name()) > 0) {
      if (modes.allow_all() || modes == defaults_) return absl::OkStatus();
      request.call.Warn(Cat("namespace ", Quote(metadata.name()),
                            " is exempt from Pod Security, so its labels have no effect"));
    } else if (request.old != nullptr && pods_ != nullptr) {
      for (std::string& warning :
           SurveyPods(request.call.ctx, *pods_, metadata.name(), modes.enforce, options_)) {
        request.call.Warn(std::move(warning));
      }
    }
    return absl::OkStatus();
  }

  bool IsExempt(const AdmissionRequest& request, const core::v1::PodSpec& spec) const {
    return std::ranges::count(options_.exempt_namespaces, request.call.namespace_) > 0 ||
           std::ranges::count(options_.exempt_users, request.call.user.name) > 0 ||
           HasExemptRuntime(spec, options_);
  }

  absl::StatusOr<Modes> ModesIn(const rest::Call& call) {
    const ObjectKey key = {.name = call.namespace_};
    KEELSON_ASSIGN_OR_RETURN(Lookup::ObjectPtr home, namespaces_.Find(call.ctx, key));
    if (home == nullptr) {
      KEELSON_ASSIGN_OR_RETURN(home, namespaces_.Find(call.ctx, key, Lookup::kCurrent));
    }
    FieldErrors excused;
    return home == nullptr ? defaults_ : ModesOf(home->metadata().labels(), defaults_, excused);
  }

  void Audit(const AdmissionRequest& request, const Object& object, const Standard& standard,
             const ObjectMeta& metadata, const core::v1::PodSpec& spec) const {
    if (request.call.audit_annotations == nullptr && !logger_.Enabled(LogLevel::kInfo)) return;
    const Violations found = FindViolations(standard, metadata, spec);
    if (found.empty()) return;
    AddAuditAnnotation(logger_, request, object.metadata().name(),
                       "pod-security.kubernetes.io/audit-violations",
                       WouldViolate(standard, found));
  }

  static void Warn(const AdmissionRequest& request, const Standard& standard,
                   const ObjectMeta& metadata, const core::v1::PodSpec& spec) {
    const Violations found = FindViolations(standard, metadata, spec);
    if (!found.empty()) request.call.Warn(WouldViolate(standard, found));
  }

  const PodSecurityOptions options_;
  const Modes defaults_;
  Lookup namespaces_;
  const std::shared_ptr<Store> pods_;
  const Logger logger_;
};

absl::StatusOr<std::shared_ptr<Admission>> MakePlugin(const PodSecurityOptions& options,
                                                      Assembly& assembly) {
  KEELSON_ASSIGN_OR_RETURN(const Modes defaults, DefaultModes(options));
  KEELSON_ASSIGN_OR_RETURN(auto namespaces, assembly.FindStore<core::v1::Namespace>());
  return std::make_shared<PodSecurityPlugin>(options, defaults, std::move(namespaces),
                                             assembly.FindStore<core::v1::Pod>().value_or(nullptr),
                                             assembly.api.logger);
}

}  // namespace
}  // namespace pod_security

Extension PodSecurity(PodSecurityOptions options) {
  return Plugin("PodSecurity", std::bind_front(pod_security::MakePlugin, std::move(options)));
}

}  // namespace keelson::admission
