// SPDX-License-Identifier: Apache-2.0
#include "controllers/stateful_set/stateful_writer.h"

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "controllers/stateful_set/identity.h"
#include "controllers/stateful_set/retention.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {

absl::StatusOr<apps::v1::StatefulSet> StatefulStores::Reread(const Context& ctx,
                                                             const ObjectMeta& set) const {
  const ObjectApi api = sets.untyped().api().In(set.namespace_());
  KEELSON_ASSIGN_OR_RETURN(Object stored, api.Get(ctx, set.name()));
  if (stored.metadata().uid() == set.uid()) return std::move(stored.As<apps::v1::StatefulSet>());
  return NotFoundError(api.kind().group_resource(), set.name());
}

absl::Status StatefulWriter::Take(const std::vector<StatefulStep>& steps) {
  absl::Status result;
  std::optional<int> last_wave;
  for (const StatefulStep& step : steps) {
    if (last_wave && step.wave > *last_wave) break;
    const absl::Status taken = Take(step);
    if (!taken.ok()) last_wave = step.wave;
    if (!IsNotYet(taken)) result.Update(taken);
  }
  return result;
}

absl::Status StatefulWriter::Take(const StatefulStep& step) {
  using Act = StatefulStep::Act;
  switch (step.act) {
    case Act::kCreate:
    case Act::kRestore:
      KEELSON_RETURN_IF_ERROR(
          TellOfPod("Create", step.ordinal, Create(step.ordinal, step.act == Act::kRestore)));
      [[fallthrough]];
    case Act::kRetain:
      return TellOfFailure("Update", step.ordinal, Retain(step.ordinal));
    case Act::kAwaitClaim:
      stores_.events.Normal(
          ctx_, set_, "WaitingForClaim",
          Cat(PodInSet(step.ordinal), " waits for the claims of its predecessor to be deleted"));
      return absl::OkStatus();
    case Act::kProvide:
      return TellOfFailure("Create", step.ordinal, Provide(step.ordinal));
    case Act::kMend:
      return TellOfPod("Update", step.ordinal, Mend(step.ordinal));
    case Act::kClear:
    case Act::kRemove:
    case Act::kReplace:
      break;
  }
  return TellOfPod("Delete", step.ordinal, Delete(step));
}

absl::Status StatefulWriter::Create(std::int64_t ordinal, bool held_back) {
  KEELSON_RETURN_IF_ERROR(Provide(ordinal));
  if (stores_.pods.Find({set_.metadata().namespace_(), StatefulPodName(set_, ordinal)})) {
    return NotYet("a pod of that name exists, and does not belong to this StatefulSet");
  }
  core::v1::Pod pod;
  if (held_back) {
    KEELSON_ASSIGN_OR_RETURN(const core::v1::PodTemplateSpec pattern, TemplateIn(current_));
    pod = MakeStatefulPod(set_, ordinal, pattern, state_.current);
  } else {
    pod = MakeStatefulPod(set_, ordinal, set_.spec().template_(), state_.update);
  }
  KEELSON_ASSIGN_OR_RETURN(pod, stores_.pods.Create(ctx_, std::move(pod)));
  state_.pods[ordinal] = std::make_shared<core::v1::Pod>(std::move(pod));
  return absl::OkStatus();
}

absl::Status StatefulWriter::Provide(std::int64_t ordinal) {
  absl::Status result;
  absl::Status obstacle;
  for (const auto& pattern : set_.spec().volume_claim_templates()) {
    const ObjectKey key = StatefulClaimKey(set_, pattern, ordinal);
    if (const auto claim = stores_.claims.Find(key)) {
      if (claim->metadata().has_deletion_timestamp()) {
        obstacle = NotYet(Cat("pvc ", key.name, " is being deleted"));
      }
      continue;
    }
    KEELSON_RETURN_IF_ERROR(ConfirmSet());
    const absl::Status made =
        stores_.claims.Create(ctx_, MakeStatefulClaim(set_, pattern, ordinal)).status();
    if (made.ok()) {
      stores_.events.Normal(ctx_, set_, "SuccessfulCreate",
                            Cat("create Claim ", key.name, " ", PodInSet(ordinal), " success"));
    } else if (IsWorthTelling(made)) {
      stores_.events.Warning(ctx_, set_, "FailedCreate",
                             Cat("create Claim ", key.name, " for ", PodInSet(ordinal),
                                 " failed error: ", made.message()));
    }
    result.Update(made);
  }
  result.Update(obstacle);
  return result;
}

// The server refuses a change of volumes. As in Kubernetes, such a pod is for its user to delete.
absl::Status StatefulWriter::Mend(std::int64_t ordinal) {
  core::v1::Pod pod = *state_.pods.at(ordinal);
  GiveIdentity(set_, ordinal, pod);
  if (!Equal(pod.spec(), state_.pods.at(ordinal)->spec()))
    KEELSON_RETURN_IF_ERROR(Provide(ordinal));
  return stores_.pods.Update(ctx_, std::move(pod)).status();
}

absl::Status StatefulWriter::Retain(std::int64_t ordinal) {
  const ClaimRetention retention(set_, state_.pods.at(ordinal)->metadata(), ordinal);
  const auto apply = [&](ObjectMeta& claim) { retention.Apply(claim); };
  for (const auto& pattern : set_.spec().volume_claim_templates()) {
    const auto claim = stores_.claims.Find(StatefulClaimKey(set_, pattern, ordinal));
    if (claim == nullptr) continue;
    if (retention.IsContested(claim->metadata())) {
      stores_.events.Warning(
          ctx_, set_, "ConflictingController",
          Cat("PersistentVolumeClaim ", claim->metadata().name(),
              " has another controller, so the retention policy is ignored for it"));
    }
    if (retention.IsApplied(claim->metadata())) continue;
    KEELSON_RETURN_IF_ERROR(ConfirmSet());
    KEELSON_RETURN_IF_ERROR(stores_.claims.EditMetadata(ctx_, *claim, apply).status());
  }
  return absl::OkStatus();
}

absl::Status StatefulWriter::Delete(const StatefulStep& step) {
  std::shared_ptr<const core::v1::Pod>& pod = state_.pods.at(step.ordinal);
  KEELSON_RETURN_IF_ERROR(stores_.pods.Delete(ctx_, *pod));
  if (step.act == StatefulStep::Act::kClear) {
    pauses_.NoteRemoval(pod->metadata().name(), state_.now);
  } else if (step.act == StatefulStep::Act::kReplace) {
    // Its successor's revision may depend on the count in the status.
    const auto leaving = std::make_shared<core::v1::Pod>(*pod);
    *leaving->mutable_metadata()->mutable_deletion_timestamp() = MakeTime(state_.now);
    pod = leaving;
  }
  return absl::OkStatus();
}

// Claims hold data, so they are not written on the word of a cache. A set that has just orphaned
// them would take them back, and they would be collected.
absl::Status StatefulWriter::ConfirmSet() {
  if (confirmed_) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const apps::v1::StatefulSet stored,
                           stores_.Reread(ctx_, set_.metadata()));
  confirmed_ = stored.metadata().generation() == set_.metadata().generation() &&
               !stored.metadata().has_deletion_timestamp();
  if (confirmed_) return absl::OkStatus();
  return ConflictError(KindOf<apps::v1::StatefulSet>().group_resource(), set_.metadata().name(),
                       "it has changed since it was cached");
}

absl::Status StatefulWriter::TellOfPod(std::string_view verb, std::int64_t ordinal,
                                       absl::Status result) const {
  if (result.ok()) {
    stores_.events.Normal(
        ctx_, set_, Cat("Successful", verb),
        Cat(absl::AsciiStrToLower(ToAbsl(verb)), " ", PodInSet(ordinal), " successful"));
  }
  return TellOfFailure(verb, ordinal, std::move(result));
}

absl::Status StatefulWriter::TellOfFailure(std::string_view verb, std::int64_t ordinal,
                                           absl::Status result) const {
  if (IsWorthTelling(result)) {
    stores_.events.Warning(ctx_, set_, Cat("Failed", verb),
                           Cat(absl::AsciiStrToLower(ToAbsl(verb)), " ", PodInSet(ordinal),
                               " failed error: ", result.message()));
  }
  return result;
}

bool StatefulWriter::IsWorthTelling(const absl::Status& error) const {
  return !error.ok() && !IsOvertaken(error) && !ctx_.done();
}

std::string StatefulWriter::PodInSet(std::int64_t ordinal) const {
  return Cat("Pod ", StatefulPodName(set_, ordinal), " in StatefulSet ", set_.metadata().name());
}

}  // namespace keelson::controllers
