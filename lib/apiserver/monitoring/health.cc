// SPDX-License-Identifier: Apache-2.0
#include "apiserver/monitoring/health.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "apiserver/replies/failure.h"
#include "base/strings.h"

namespace keelson::apiserver {
namespace {

// "ping", which passes whenever the server answers, comes first.
std::vector<HealthCheck> HealthChecks(const ApiServerOptions& options, bool readiness) {
  std::vector<HealthCheck> checks = {{"ping", [](const Context&) { return absl::OkStatus(); }}};
  checks.insert(checks.end(), options.liveness_checks.begin(), options.liveness_checks.end());
  if (readiness) {
    checks.insert(checks.end(), options.readiness_checks.begin(), options.readiness_checks.end());
  }
  return checks;
}

// Anyone may ask, so why a check fails goes only to the log.
bool RunHealthCheck(Exchange& exchange, const HealthCheck& check) {
  std::string thrown;
  const absl::Status status =
      Guarded(KeepThrown{thrown}, [&] { return check.check(exchange.call.ctx); });
  if (status.ok()) return true;
  Append(exchange.withheld_cause, exchange.withheld_cause.empty() ? "" : "; ", check.name, ": ",
         thrown.empty() ? ToStd(status.message()) : thrown);
  return false;
}

http::Response ReportHealth(Exchange& exchange, std::string_view title,
                            const std::vector<HealthCheck>& checks) {
  const Query& query = exchange.info.query;
  const std::vector<std::string_view> excluded = query.All("exclude");
  std::string report;
  bool healthy = true;
  for (const HealthCheck& check : checks) {
    if (std::find(excluded.begin(), excluded.end(), check.name) != excluded.end()) {
      Append(report, "[+]", check.name, " excluded: ok\n");
    } else if (RunHealthCheck(exchange, check)) {
      Append(report, "[+]", check.name, " ok\n");
    } else {
      Append(report, "[-]", check.name, " failed: reason withheld\n");
      healthy = false;
    }
  }
  if (!healthy) return TextResponse(500, Cat(report, title, " check failed\n"));
  if (query.Find("verbose") == nullptr) return TextResponse(200, "ok");
  return TextResponse(200, Cat(report, title, " check passed\n"));
}

}  // namespace

absl::Status ValidateHealthChecks(const ApiServerOptions& options) {
  std::set<std::string> names;
  for (const HealthCheck& check : HealthChecks(options, /*readiness=*/true)) {
    if (!check.check || !IsPathSegment(check.name) || !names.insert(check.name).second) {
      return absl::InvalidArgumentError(
          Cat("the health check ", Quote(check.name),
              " needs a function, and a name of its own that can be in a URL"));
    }
  }
  return absl::OkStatus();
}

std::optional<http::Response> ServeHealth(Exchange& exchange, std::string_view path) {
  if (!IsHealthPath(path)) return std::nullopt;
  const std::string_view root = path.substr(0, path.find('/', 1));
  std::vector<HealthCheck> checks = HealthChecks(exchange.options, root != "/livez");
  if (path != root) {
    const std::string_view name = path.substr(root.size() + 1);
    std::erase_if(checks, [&](const HealthCheck& check) { return check.name != name; });
    if (checks.empty()) return PageNotFound();
  }
  return ReportHealth(exchange, root.substr(1), checks);
}

}  // namespace keelson::apiserver
