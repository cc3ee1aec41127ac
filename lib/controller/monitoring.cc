// SPDX-License-Identifier: Apache-2.0
#include "controller/monitoring.h"

#include <algorithm>
#include <string_view>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/http/metrics.h"
#include "keelson/http/url.h"

namespace keelson::controller {
namespace {

constexpr absl::Duration kProbeTimeout = absl::Seconds(10);

std::string FailureLine(const Probe::Verdict& verdict) {
  return Cat(verdict.name, " failed: ", verdict.result.message());
}

// In kube-apiserver's format, but with the reasons.
http::Response ProbeReply(std::string_view probe, const std::vector<Probe::Verdict>& verdicts,
                          bool verbose) {
  std::string lines;
  bool passed = true;
  for (const Probe::Verdict& verdict : verdicts) {
    passed &= verdict.result.ok();
    Append(lines,
           verdict.result.ok() ? Cat("[+]", verdict.name, " ok") : Cat("[-]", FailureLine(verdict)),
           "\n");
  }
  return {.status = passed ? 200 : 500,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"},
                      {"X-Content-Type-Options", "nosniff"}},
          .body = passed && !verbose
                      ? "ok"
                      : Cat(lines, probe, " check ", passed ? "passed\n" : "failed\n")};
}

class MonitoringHandler final : public http::Handler {
 public:
  MonitoringHandler(std::shared_ptr<http::Handler> metrics, const Probe& health,
                    const Probe& readiness)
      : metrics_(std::move(metrics)), health_(health), readiness_(readiness) {}

  http::Response Handle(const Context& ctx, http::Request request) override {
    const absl::StatusOr<http::Target> target = http::Target::Parse(request.target);
    if (!target.ok()) return Refuse(request, 400, ToStd(target.status().message()));
    if (target->path == "/metrics") return metrics_->Handle(ctx, std::move(request));

    const std::string_view path = std::string_view(target->path).substr(1);
    const std::string_view name = path.substr(0, path.find('/'));
    if (name != "healthz" && name != "readyz") {
      return Refuse(request, 404, "there are only /healthz, /readyz and /metrics");
    }
    if (request.method != "GET" && request.method != "HEAD") {
      http::Response refusal = Refuse(request, 405, "a probe can only be read");
      refusal.headers.Add("Allow", "GET, HEAD");
      return refusal;
    }
    Probe::Selection selection;
    if (path != name) selection.only = path.substr(name.size() + 1);
    for (const auto& [parameter, value] : target->query) {
      if (parameter == "exclude") selection.excluded.push_back(value);
    }
    const std::vector<Probe::Verdict> verdicts =
        (name == "healthz" ? health_ : readiness_).Run(ctx.WithTimeout(kProbeTimeout), selection);
    if (verdicts.empty() && !selection.only.empty()) return Refuse(request, 404, "no such check");
    return ProbeReply(name, verdicts, target->Find("verbose") != nullptr);
  }

 private:
  const std::shared_ptr<http::Handler> metrics_;
  const Probe& health_;
  const Probe& readiness_;
};

}  // namespace

void Probe::Add(std::string name, Manager::Check check) {
  Named named{std::move(name), std::make_shared<const Manager::Check>(std::move(check))};
  const std::lock_guard lock(mutex_);
  checks_.push_back(std::move(named));
}

std::vector<Probe::Verdict> Probe::Run(const Context& ctx, const Selection& selection) const {
  std::unique_lock lock(mutex_);
  const std::vector<Named> checks = checks_;
  lock.unlock();
  std::vector<Verdict> verdicts;
  const std::vector<std::string>& excluded = selection.excluded;
  for (const Named& named : checks) {
    if (!selection.only.empty() && named.name != selection.only) continue;
    if (std::find(excluded.begin(), excluded.end(), named.name) != excluded.end()) continue;
    const auto on_throw = [&](const std::string& description) {
      logger_.Log(LogLevel::kError, "a check threw",
                  {{"check", named.name}, {"error", description}});
      return absl::InternalError("it threw an exception; see the log");
    };
    verdicts.push_back({named.name, Guarded(on_throw, [&] { return (*named.check)(ctx); })});
  }
  return verdicts;
}

absl::Status Probe::Check(const Context& ctx) const {
  std::string failures;
  for (const Verdict& verdict : Run(ctx, {})) {
    if (!verdict.result.ok()) Append(failures, failures.empty() ? "" : "\n", FailureLine(verdict));
  }
  return failures.empty() ? absl::OkStatus() : absl::UnavailableError(failures);
}

absl::StatusOr<http::Listener> ServeMonitoring(const std::string& address,
                                               const ClientOptions& client, const Probe& health,
                                               const Probe& readiness) {
  // Whoever reaches the pod may ask, and no honest request is large.
  const http::ListenerLimits limits{.max_body_bytes = 16 << 10,
                                    .max_header_bytes = 32 << 10,
                                    .max_connections = 256,
                                    .max_requests_in_flight = 32};
  return http::Listener::Create(std::make_shared<MonitoringHandler>(
                                    http::MakeMetricsHandler(client.metrics), health, readiness),
                                {.address = address, .limits = limits, .logger = client.logger});
}

}  // namespace keelson::controller
