// SPDX-License-Identifier: Apache-2.0
#include "controller/webhooks/definition.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/selector.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/type_check.h"

namespace keelson::webhooks {
namespace {

absl::Status CheckSelector(std::string_view option, const std::string& text) {
  const absl::StatusOr<LabelSelector> selector = LabelSelector::Parse(text);
  if (!selector.ok()) {
    return absl::InvalidArgumentError(Cat(option, ": ", selector.status().message()));
  }
  for (const LabelSelector::Requirement& requirement : selector->requirements()) {
    if (requirement.op == LabelSelector::Operator::kGreaterThan ||
        requirement.op == LabelSelector::Operator::kLessThan) {
      return absl::InvalidArgumentError(Cat(option, " cannot compare with < or >"));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOptions(const WebhookOptions& options) {
  if (!options.name.empty() && !CheckDnsLabel(options.name).empty()) {
    return absl::InvalidArgumentError(Cat("the name ", Quote(options.name), " is no DNS label"));
  }
  if (options.timeout < absl::Seconds(1) || options.timeout > absl::Seconds(30)) {
    return absl::InvalidArgumentError(Cat("the timeout must be from 1 to 30 seconds, not ",
                                          absl::FormatDuration(options.timeout)));
  }
  for (const std::string& subresource : options.subresources) {
    if (subresource == "scale" || !CheckDnsLabel(subresource).empty()) {
      return absl::InvalidArgumentError(
          Cat(Quote(subresource), " is no subresource that takes the kind itself"));
    }
  }
  KEELSON_RETURN_IF_ERROR(
      CheckSelector("namespace_selector", options.namespace_selector.value_or("")));
  return CheckSelector("object_selector", options.object_selector);
}

absl::Status CheckParts(const ObjectWebhook& webhook) {
  const Kind& kind = webhook.kind;
  if (kind.gvk.kind.empty() || kind.gvk.version.empty() || kind.plural.empty()) {
    return absl::InvalidArgumentError(
        "its kind needs a name, a version and a plural: set `kind`, or give the message a "
        "(keelson.api.kind)");
  }
  if (kind.prototype != nullptr) {
    KEELSON_RETURN_IF_ERROR(CheckType(*kind.prototype->GetDescriptor()));
  }
  if (PhasesOf(webhook).empty() && VersionsOf(kind, webhook.versions).empty()) {
    return absl::InvalidArgumentError("it has no hook and no other version");
  }
  return CheckOptions(webhook.options);
}

}  // namespace

std::vector<Phase> PhasesOf(const ObjectWebhook& webhook) {
  std::vector<Phase> phases;
  if (webhook.defaults) phases.push_back(Phase::kMutate);
  if (webhook.validate || webhook.validate_delete) phases.push_back(Phase::kValidate);
  return phases;
}

std::string PathOf(const ObjectWebhook& webhook, Phase phase) {
  const GroupVersionKind& gvk = webhook.kind.gvk;
  const std::string& name = webhook.options.name;
  return Cat(phase == Phase::kMutate ? "/mutate-" : "/validate-",
             absl::StrReplaceAll(gvk.group, {{".", "-"}}), "-", gvk.version, "-",
             absl::AsciiStrToLower(gvk.kind), name.empty() ? "" : "/", name);
}

absl::Status CheckWebhook(const ObjectWebhook& webhook) {
  absl::Status status = CheckParts(webhook);
  if (status.ok()) return status;
  return absl::InvalidArgumentError(Cat("cannot use the webhook of ",
                                        Quote(webhook.kind.gvk.group_kind().ToString()), ": ",
                                        status.message()));
}

absl::Status PathTakenError(const std::string& path) {
  return absl::AlreadyExistsError(
      Cat("two webhooks have the path ", path, ": give one of them an `options.name`"));
}

}  // namespace keelson::webhooks
