// SPDX-License-Identifier: Apache-2.0
#include "node/pods/pod_starter.h"

#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "node/pods/configs.h"
#include "node/pods/unsupported.h"

namespace keelson::node {
namespace {

constexpr char kCreating[] = "ContainerCreating";
constexpr char kPullFailed[] = "ErrImagePull";

// The claim that the last pass left waiting, or a new one.
std::unique_ptr<Images::Claim> RenewClaim(Pass& pass, std::unique_ptr<Images::Claim>& held,
                                          const std::string& image, const std::string& policy) {
  if (held != nullptr && held->image() == image) return std::move(held);
  return std::make_unique<Images::Claim>(pass.machine.images(), pass.pod.metadata().uid(), image,
                                         policy);
}

absl::StatusOr<std::optional<Image>> AdvanceClaim(Pass& pass, Images::Claim& claim) {
  const bool pulled = claim.pulls();
  absl::StatusOr<std::optional<Image>> image = claim.Advance(pass.ctx);
  if (!pulled && claim.pulls()) pass.Tell("Pulling", Cat("Pulling image ", Quote(claim.image())));
  if (pulled && image.ok() && image->has_value()) {
    pass.Tell("Pulled", Cat("Successfully pulled image ", Quote(claim.image())));
  }
  return image;
}

Waiting WhyNoImage(const Images::Claim& claim, const absl::Status& error) {
  const std::string image = Quote(claim.image());
  if (claim.pulls())
    return {kPullFailed, Cat("Failed to pull image ", image, ": ", error.message())};
  if (!absl::IsNotFound(error)) {
    return {"ImageInspectError", Cat("Failed to inspect image ", image, ": ", error.message())};
  }
  return {"ErrImageNeverPull",
          Cat("Container image ", image, " is not present with pull policy of Never")};
}

}  // namespace

bool PodStarter::Obstacle::Holds(Pass& pass) const {
  if (pass.now < until) pass.WakeAt(until);
  return pass.now < until;
}

void PodStarter::Obstacle::Raise(Pass& pass, const Backoff& backoff, std::string_view event,
                                 Waiting why) {
  waiting = {std::move(why.reason), Abbreviate(why.message, 1024)};
  pause = backoff.After(pause);
  until = pass.machine.cluster().Now() + pause;  // What failed may have taken long.
  pass.WakeAt(until);
  pass.Warn(event, waiting.message);
}

void PodStarter::Advance(Pass& pass) {
  Claims held = std::exchange(claims_, {});  // One that is not renewed ends with this call.
  if (!pass.info.simulated && pass.view.has_ready_sandbox()) volumes_.Refresh(pass);
  const std::vector<ContainerView>& all = pass.view.containers;
  const bool initializing = all[pass.view.initialized].role != Role::kRegular;
  std::vector<const ContainerView*> ready;
  for (std::size_t i = 0; i < (initializing ? pass.view.initialized + 1 : all.size()); ++i) {
    if (IsItsTurn(pass, all[i])) ready.push_back(&all[i]);
  }
  if (ready.empty() || pod_obstacle_.Holds(pass) || !Prepare(pass)) return;
  if (!pass.view.has_ready_sandbox()) return StartSandbox(pass, held);
  pod_obstacle_ = {};
  for (const ContainerView* container : ready) {
    if (container->due) {
      Create(pass, *container, held);
    } else {
      Start(pass, container->spec->name(), container->last->id);
    }
  }
}

void PodStarter::Explain(PodView& view) const {
  for (ContainerView& container : view.containers) {
    container.waiting = pod_obstacle_.waiting;
    const auto found = attempts_.find(container.spec->name());
    if (found == attempts_.end() || !container.waiting.reason.empty()) continue;
    const Attempts& own = found->second;
    container.waiting =
        own.obstacle.waiting.reason.empty() ? own.restart.waiting : own.obstacle.waiting;
  }
}

bool PodStarter::IsItsTurn(Pass& pass, const ContainerView& container) {
  const std::optional<ContainerState>& last = container.last;
  const bool created = last && last->phase == ContainerState::Phase::kCreated;
  if (!container.due && !created) return false;
  const Container& spec = *container.spec;
  Attempts& own = attempts_[spec.name()];
  if (own.image != spec.image()) own = {.image = spec.image()};
  if (container.due && last && own.exited_id != last->id) {
    const bool ran = last->started != absl::InfinitePast();
    const absl::Duration pause =
        RestartPause(!own.exited_id, own.restart.pause,
                     ran ? last->finished - last->started : absl::ZeroDuration());
    own.exited_id = last->id;
    own.restart = {.pause = pause};
    if (pause > absl::ZeroDuration()) {
      own.restart.until = last->finished + pause;
      own.restart.waiting = {"CrashLoopBackOff", Cat("back-off ", absl::FormatDuration(pause),
                                                     " restarting failed container ", spec.name())};
      pass.Warn("BackOff", Cat("Back-off restarting failed container ", spec.name()));
    }
  }
  if (own.restart.Holds(pass)) return false;
  own.restart.waiting = {};
  if (!own.obstacle.Holds(pass)) return true;
  if (own.obstacle.waiting.reason == kPullFailed) {
    own.obstacle.waiting = {"ImagePullBackOff", Cat("Back-off: ", own.obstacle.waiting.message)};
  }
  return false;
}

bool PodStarter::Prepare(Pass& pass) {
  if (pass.info.simulated || prepared_) return true;
  const auto fields = UnsupportedFields(pass.pod.spec(), pass.info, pass.machine.options().volumes);
  const absl::Status status =
      fields.empty() ? volumes_.SetUp(pass) : absl::UnimplementedError(absl::StrJoin(fields, ", "));
  prepared_ = status.ok();
  if (absl::IsUnimplemented(status)) {
    pod_obstacle_.Raise(pass, kSlowBackoff, kUnsupported,
                        {kUnsupported, Cat("This node cannot honour ", status.message())});
  } else if (!prepared_) {
    pod_obstacle_.Raise(pass, kQuickBackoff, "FailedMount",
                        {kCreating, std::string(status.message())});
  }
  return prepared_;
}

void PodStarter::StartSandbox(Pass& pass, Claims& held) {
  const auto fail = [&](const auto& message) {
    pod_obstacle_.Raise(pass, kQuickBackoff, "FailedCreatePodSandBox",
                        {kCreating, Cat("Failed to create pod sandbox: ", message)});
  };
  std::unique_ptr<Images::Claim> claim;
  if (!pass.info.sandbox_image.empty()) {
    claim = RenewClaim(pass, held[""], pass.info.sandbox_image, "IfNotPresent");
    const absl::StatusOr<std::optional<Image>> image = AdvanceClaim(pass, *claim);
    if (!image.ok()) return fail(WhyNoImage(*claim, image.status()).message);
    if (!image->has_value()) {
      claims_[""] = std::move(claim);
      return;
    }
  }
  const absl::StatusOr<PodDnsResult> dns = DnsOf(pass);
  if (!dns.ok()) return fail(dns.status().message());
  for (const PodDnsResult::Warning& warning : dns->warnings) {
    pass.Warn(warning.reason, warning.message);
  }
  const std::uint32_t attempt = pass.view.sandbox ? pass.view.sandbox->attempt + 1 : 0;
  const absl::Status status =
      pass.Change().RunSandbox(pass.ctx, SandboxConfigOf(pass.pod, attempt, dns->config)).status();
  if (!status.ok()) return fail(status.message());
  pod_obstacle_ = {};
}

void PodStarter::Create(Pass& pass, const ContainerView& container, Claims& held) {
  const Container& spec = *container.spec;
  Obstacle& obstacle = attempts_[spec.name()].obstacle;
  const auto fail = [&](const char* reason, const absl::Status& error) {
    obstacle.Raise(pass, kQuickBackoff, "Failed", {reason, std::string(error.message())});
  };
  auto claim = RenewClaim(pass, held[spec.name()], spec.image(), spec.image_pull_policy());
  const absl::StatusOr<std::optional<Image>> image = AdvanceClaim(pass, *claim);
  if (!image.ok()) {
    return obstacle.Raise(pass, claim->pulls() ? kSlowBackoff : kQuickBackoff, "Failed",
                          WhyNoImage(*claim, image.status()));
  }
  if (!image->has_value()) {
    claims_[spec.name()] = std::move(claim);
    return;
  }
  const absl::StatusOr<PodDnsResult> dns = DnsOf(pass);
  if (!dns.ok()) return fail("CreateContainerConfigError", dns.status());
  const auto config = ContainerConfigOf(pass, container, **image, volumes_);
  if (!config.ok()) return fail("CreateContainerConfigError", config.status());
  const SandboxState& sandbox = *pass.view.sandbox;
  const absl::StatusOr<std::string> id = pass.Change().CreateContainer(
      pass.ctx, sandbox.id, SandboxConfigOf(pass.pod, sandbox.attempt, dns->config), *config);
  claim.reset();
  if (!id.ok()) return fail("CreateContainerError", id.status());
  pass.Tell("Created", Cat("Created container: ", spec.name()));
  Start(pass, spec.name(), *id);
}

void PodStarter::Start(Pass& pass, const std::string& name, const std::string& id) {
  Obstacle& obstacle = attempts_[name].obstacle;
  if (const absl::Status status = pass.Change().StartContainer(pass.ctx, id); !status.ok()) {
    return obstacle.Raise(pass, kQuickBackoff, "Failed",
                          {"RunContainerError", std::string(status.message())});
  }
  obstacle = {};
  pass.Tell("Started", Cat("Started container ", name));
}

}  // namespace keelson::node
