// SPDX-License-Identifier: Apache-2.0
//
// A container's probes and lifecycle hooks.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/rules/choice.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

void ValidateExecAction(const core::v1::ExecAction& action, const Field& field) {
  if (action.command().empty()) (field / "command").Required();
}

void ValidateHttpAction(const core::v1::HTTPGetAction& action, const Field& field) {
  (field / "port").Port(action.port());
  (field / "scheme").OneOf(action.scheme(), {"HTTP", "HTTPS"});
  for (const core::v1::HTTPHeader& header : action.http_headers()) {
    const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-'; };
    if (header.name().empty() || !std::ranges::all_of(header.name(), allowed)) {
      (field / "httpHeaders")
          .Invalid(header.name(),
                   "a valid HTTP header must consist of alphanumeric characters or '-'");
    }
  }
}

// The actions that probes and hooks have in common.
template <typename Handler>
rules::Choice ValidateCommonActions(const Handler& handler, const Field& field) {
  rules::Choice one(field, "handler type");
  one.Option(handler.has_exec(), "exec", handler.exec(), ValidateExecAction);
  one.Option(handler.has_http_get(), "httpGet", handler.http_get(), ValidateHttpAction);
  if (one.Take(handler.has_tcp_socket(), "tcpSocket")) {
    (field / "tcpSocket" / "port").Port(handler.tcp_socket().port());
  }
  return one;
}

void ValidateHook(const core::v1::LifecycleHandler& hook, std::int64_t grace_seconds,
                  const Field& field) {
  rules::Choice one = ValidateCommonActions(hook, field);
  const std::int64_t seconds = hook.sleep().seconds();
  if (one.Take(hook.has_sleep(), "sleep") && (seconds < 0 || seconds > grace_seconds)) {
    (field / "sleep")
        .Invalid(seconds, Cat("must be non-negative and less than terminationGracePeriodSeconds (",
                              grace_seconds, ")"));
  }
  one.Require();
}

void ValidateProbe(const core::v1::Probe& probe, const Field& field) {
  rules::Choice one = ValidateCommonActions(probe.handler(), field);
  if (one.Take(probe.handler().has_grpc(), "grpc")) {
    (field / "grpc" / "port").PortNumber(probe.handler().grpc().port());
  }
  one.Require();
  (field / "initialDelaySeconds").NonNegative(probe.initial_delay_seconds());
  (field / "timeoutSeconds").NonNegative(probe.timeout_seconds());
  (field / "periodSeconds").NonNegative(probe.period_seconds());
  (field / "successThreshold").NonNegative(probe.success_threshold());
  (field / "failureThreshold").NonNegative(probe.failure_threshold());
  const std::int64_t grace_seconds = probe.termination_grace_period_seconds();
  if (probe.has_termination_grace_period_seconds() && grace_seconds <= 0) {
    (field / "terminationGracePeriodSeconds").Invalid(grace_seconds, "must be greater than 0");
  }
}

// One whose failure ends the container.
void ValidateFatalProbe(const core::v1::Probe& probe, const Field& field) {
  ValidateProbe(probe, field);
  if (probe.success_threshold() != 1) {
    (field / "successThreshold").Invalid(probe.success_threshold(), "must be 1");
  }
}

}  // namespace

void ValidateProbesAndHooks(const core::v1::Container& container, std::int64_t grace_seconds,
                            const Field& field) {
  const core::v1::Lifecycle& hooks = container.lifecycle();
  if (hooks.has_post_start()) {
    ValidateHook(hooks.post_start(), grace_seconds, field / "lifecycle" / "postStart");
  }
  if (hooks.has_pre_stop()) {
    ValidateHook(hooks.pre_stop(), grace_seconds, field / "lifecycle" / "preStop");
  }
  if (container.has_liveness_probe()) {
    ValidateFatalProbe(container.liveness_probe(), field / "livenessProbe");
  }
  if (container.has_startup_probe()) {
    ValidateFatalProbe(container.startup_probe(), field / "startupProbe");
  }
  const core::v1::Probe& readiness = container.readiness_probe();
  if (container.has_readiness_probe()) ValidateProbe(readiness, field / "readinessProbe");
  if (readiness.has_termination_grace_period_seconds()) {
    (field / "readinessProbe" / "terminationGracePeriodSeconds")
        .Invalid(readiness.termination_grace_period_seconds(),
                 "must not be set for readinessProbes");
  }
}

}  // namespace keelson::resources
