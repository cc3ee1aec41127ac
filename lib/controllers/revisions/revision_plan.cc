// SPDX-License-Identifier: Apache-2.0
#include "controllers/revisions/revision_plan.h"

#include <algorithm>
#include <tuple>

#include "base/strings.h"
#include "controllers/common/template_hash.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/controller/owner.h"
#include "keelson/runtime/encoding.h"

namespace keelson::controllers {
namespace {

// Kubernetes takes a StatefulSet's template through floating point.
void RoundToDoubles(Value& value) {
  if (value.is_int()) {
    value = value.as_double();
  } else if (value.is_array()) {
    for (Value& item : value.mutable_array()) RoundToDoubles(item);
  } else if (value.is_map()) {
    for (Value::Map::Member& member : value.mutable_map()) RoundToDoubles(member.second);
  }
}

std::string DefaultedRevisionData(core::v1::PodTemplateSpec pattern, RevisionStyle style) {
  Object holder = core::v1::PodTemplate();
  *holder.As<core::v1::PodTemplate>().mutable_template_() = std::move(pattern);
  BuiltinScheme().Default(holder);
  return RevisionData(holder.As<core::v1::PodTemplate>().template_(), style);
}

// The two differ, so that sets of one name and template do not collide.
std::string RevisionHash(std::string_view bytes, RevisionStyle style) {
  return TemplateHash(bytes, style == RevisionStyle::kStatefulSet ? Fnv::k1 : Fnv::k1a);
}

bool IsEarlierRevision(const Revisions::value_type& a, const Revisions::value_type& b) {
  const auto rank = [](const apps::v1::ControllerRevision& one) {
    return std::tuple(one.revision(), one.metadata().creation_timestamp().seconds(),
                      std::string_view(one.metadata().name()));
  };
  return rank(*a) < rank(*b);
}

}  // namespace

std::string RevisionData(const core::v1::PodTemplateSpec& pattern, RevisionStyle style) {
  Value patch;
  Value& replacement = patch.Ensure("spec").Ensure("template") = ToValue(pattern);
  replacement.Ensure("$patch") = "replace";
  if (style == RevisionStyle::kStatefulSet) RoundToDoubles(replacement);
  return ToJson(patch);
}

absl::StatusOr<core::v1::PodTemplateSpec> TemplateIn(const apps::v1::ControllerRevision& revision) {
  const Value patch = ParseJson(revision.data().raw()).value_or(Value());
  const Value& replacement = patch["spec"]["template"];
  core::v1::PodTemplateSpec pattern;
  const absl::Status read = FromValue(replacement, pattern);
  if (replacement.is_map() && read.ok()) return pattern;
  return absl::InvalidArgumentError(Cat("the ControllerRevision ", revision.metadata().name(),
                                        " holds no pod template", read.ok() ? "" : ": ",
                                        read.message()));
}

bool RecordsTemplate(const apps::v1::ControllerRevision& revision, const RevisionSubject& subject,
                     const std::string& data) {
  if (revision.data().raw() == data) return true;
  absl::StatusOr<core::v1::PodTemplateSpec> held = TemplateIn(revision);
  return held.ok() && DefaultedRevisionData(*std::move(held), subject.style) ==
                          DefaultedRevisionData(subject.pattern, subject.style);
}

apps::v1::ControllerRevision MakeRevision(const RevisionSubject& subject, const std::string& data,
                                          std::int64_t number) {
  constexpr std::size_t kMaxPrefix = 223;
  const std::string hash = RevisionHash(Cat(data, subject.collisions), subject.style);
  apps::v1::ControllerRevision revision;
  ObjectMeta& metadata = *revision.mutable_metadata();
  metadata.set_namespace_(subject.metadata.namespace_());
  metadata.set_name(Cat(subject.metadata.name().substr(0, kMaxPrefix), "-", hash));
  *metadata.mutable_annotations() = subject.metadata.annotations();
  StringMap& labels = *metadata.mutable_labels() = subject.pattern.metadata().labels();
  const bool stateful = subject.style == RevisionStyle::kStatefulSet;
  labels[stateful ? "controller.kubernetes.io/hash" : kRevisionLabel] = hash;
  // It fails only for an owner with no uid, which no server sends.
  internal::AddOwner(subject.kind, subject.metadata, {.controller = true}, metadata).IgnoreError();
  revision.mutable_data()->set_raw(data);
  revision.set_revision(number);
  return revision;
}

void SortRevisions(Revisions& revisions) {
  std::sort(revisions.begin(), revisions.end(), IsEarlierRevision);
}

}  // namespace keelson::controllers
