// SPDX-License-Identifier: Apache-2.0
#include "node/probes/probe_spec.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/service/environment.h"

namespace keelson::node {
namespace {

absl::StatusOr<std::uint16_t> ProbedPort(const Container& container,
                                         const meta::v1::IntOrString& port) {
  if (port.str_val().empty()) return static_cast<std::uint16_t>(port.int_val());
  for (const core::v1::ContainerPort& declared : container.ports()) {
    if (declared.name() == port.str_val()) {
      return static_cast<std::uint16_t>(declared.container_port());
    }
  }
  return absl::InvalidArgumentError(
      Cat("the container ", Quote(container.name()), " has no port named ", Quote(port.str_val())));
}

// As in Kubernetes, only the variables whose values stand in the spec are put in.
absl::Status SetProbeCommand(const Container& container, const core::v1::ExecAction& exec,
                             Probe& probe) {
  Environment variables;
  for (const core::v1::EnvVar& variable : container.env()) {
    variables.push_back({variable.name(), variable.value()});
  }
  for (const std::string& word : exec.command()) {
    KEELSON_ASSIGN_OR_RETURN(std::string expanded, ExpandVariables(word, variables));
    probe.command.push_back(std::move(expanded));
  }
  return absl::OkStatus();
}

absl::Status SetProbeRequest(const Container& container, const core::v1::HTTPGetAction& get,
                             Probe& probe) {
  probe.method = get.scheme() == "HTTPS" ? Probe::Method::kHttps : Probe::Method::kHttp;
  probe.host = get.host();
  KEELSON_ASSIGN_OR_RETURN(probe.port, ProbedPort(container, get.port()));
  probe.path = get.path();
  for (const core::v1::HTTPHeader& header : get.http_headers()) {
    probe.headers.emplace_back(header.name(), header.value());
  }
  return absl::OkStatus();
}

}  // namespace

const core::v1::Probe* ProbeSpecOf(const Container& container, Probe::Purpose purpose) {
  if (purpose == Probe::Purpose::kStartup) {
    return container.has_startup_probe() ? &container.startup_probe() : nullptr;
  }
  if (purpose == Probe::Purpose::kReadiness) {
    return container.has_readiness_probe() ? &container.readiness_probe() : nullptr;
  }
  return container.has_liveness_probe() ? &container.liveness_probe() : nullptr;
}

std::string NameOf(Probe::Purpose purpose) {
  if (purpose == Probe::Purpose::kStartup) return "Startup";
  return purpose == Probe::Purpose::kReadiness ? "Readiness" : "Liveness";
}

absl::Duration PeriodOf(const core::v1::Probe& spec) {
  return absl::Seconds(std::max(spec.period_seconds(), 1));
}

absl::StatusOr<Probe> ResolveProbe(const Container& container, Probe::Purpose purpose,
                                   const std::string& pod_ip) {
  const core::v1::Probe& spec = *ProbeSpecOf(container, purpose);
  const core::v1::ProbeHandler& handler = spec.handler();
  Probe probe{.purpose = purpose, .timeout = absl::Seconds(std::max(spec.timeout_seconds(), 1))};
  if (handler.has_exec()) {
    KEELSON_RETURN_IF_ERROR(SetProbeCommand(container, handler.exec(), probe));
    return probe;
  }
  if (handler.has_http_get()) {
    KEELSON_RETURN_IF_ERROR(SetProbeRequest(container, handler.http_get(), probe));
  } else if (handler.has_tcp_socket()) {
    probe.method = Probe::Method::kTcp;
    probe.host = handler.tcp_socket().host();
    KEELSON_ASSIGN_OR_RETURN(probe.port, ProbedPort(container, handler.tcp_socket().port()));
  } else if (handler.has_grpc()) {
    probe.method = Probe::Method::kGrpc;
    probe.port = static_cast<std::uint16_t>(handler.grpc().port());
    probe.path = handler.grpc().service();
  } else {
    return absl::InvalidArgumentError("it has no exec, httpGet, tcpSocket or grpc");
  }
  if (probe.host.empty()) probe.host = pod_ip;
  return probe;
}

}  // namespace keelson::node
