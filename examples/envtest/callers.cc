// SPDX-License-Identifier: Apache-2.0
#include "callers.h"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "keelson/base/status_macros.h"
#include "pem_file.h"

namespace envtest {
namespace {

using namespace keelson;

// As in Kubernetes, AlwaysAllow gives nothing to a caller without credentials.
class AllowAuthenticated final : public Authorizer {
 public:
  Decision Authorize(const Context& ctx, const User& user, const Access& access) override {
    if (IsInGroup(user, kAuthenticatedGroup)) return {Decision::kAllow};
    return others_->Authorize(ctx, user, access);
  }

 private:
  const std::shared_ptr<Authorizer> others_ = DefaultAuthorizer();
};

std::vector<std::string> CellsOf(const std::string& line) {
  std::vector<std::string> cells;
  // With no escape character, it throws nothing.
  const boost::escaped_list_separator<char> csv("", ",", "\"");
  for (const std::string& cell : boost::tokenizer<boost::escaped_list_separator<char>>(line, csv)) {
    cells.emplace_back(absl::StripAsciiWhitespace(cell));
  }
  return cells;
}

// Lines of `token,user,uid,"group,group"`.
absl::StatusOr<std::map<std::string, User>> ReadUsers(absl::string_view file) {
  const std::string text =
      absl::StrReplaceAll(file, {{"\xEF\xBB\xBF", ""}, {"\r\n", "\n"}, {"\r", "\n"}});
  std::map<std::string, User> users;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::vector<std::string> cells = CellsOf(std::string(line));
    if (std::ranges::all_of(cells, &std::string::empty)) continue;
    if (cells.size() < 3 || cells[0].empty() || cells[1].empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--token-auth-file: line ", number,
                       R"( is not token,user,uid or token,user,uid,"groups")"));
    }
    User user{.name = cells[1], .uid = cells[2]};
    if (cells.size() > 3) user.groups = absl::StrSplit(cells[3], ',', absl::SkipEmpty());
    users[cells[0]] = std::move(user);
  }
  return users;
}

}  // namespace

absl::Status TakeAccess(Flags& flags, ApiServerOptions& api) {
  KEELSON_ASSIGN_OR_RETURN(const std::string text, flags.TakeFile("token-auth-file"));
  KEELSON_ASSIGN_OR_RETURN(auto users, ReadUsers(text));
  if (!users.empty()) api.authenticators.push_back(MakeBearerTokenAuthenticator(std::move(users)));

  bool allow_all = false;
  bool rbac = false;
  const std::vector<std::string> modes = flags.TakeList("authorization-mode");
  for (const std::string& mode : modes) {
    allow_all |= mode == "AlwaysAllow";
    rbac |= mode == "RBAC";
    // Node only adds rights for kubelets, and no harness runs one.
    if (mode != "AlwaysAllow" && mode != "RBAC" && mode != "Node") {
      return Unsupported("authorization-mode=" + mode);
    }
  }
  if (allow_all || modes.empty()) {
    api.authorizer = std::make_shared<AllowAuthenticated>();
  } else if (!rbac) {
    return Unsupported("authorization-mode=Node");
  }
  return absl::OkStatus();
}

absl::StatusOr<ServiceAccountTokenOptions> TakeServiceAccountTokens(Flags& flags) {
  ServiceAccountTokenOptions tokens{
      .api_audiences = flags.TakeList("api-audiences"),
      .jwks_uri = flags.TakeLast("service-account-jwks-uri").value_or("")};
  if (const auto issuers = flags.TakeEach("service-account-issuer"); !issuers.empty()) {
    tokens.issuer = issuers.front();
    std::copy_if(issuers.begin(), issuers.end(), std::back_inserter(tokens.other_issuers),
                 [&](const std::string& issuer) { return issuer != tokens.issuer; });
  }
  KEELSON_ASSIGN_OR_RETURN(tokens.signing_key, flags.TakeFile("service-account-signing-key-file"));
  for (const std::string& path : flags.TakeEach("service-account-key-file")) {
    KEELSON_ASSIGN_OR_RETURN(const std::string pem, ReadPem(path));
    tokens.verifying_keys += pem + "\n";
  }
  return tokens;
}

absl::StatusOr<AggregationOptions> TakeAggregation(Flags& flags, const ServeOptions& port) {
  KEELSON_ASSIGN_OR_RETURN(const std::string proxies,
                           flags.TakeFile("requestheader-client-ca-file"));
  AggregationOptions aggregation{
      .request_header = {.authorities = proxies,
                         .allowed_names = flags.TakeList("requestheader-allowed-names"),
                         .username_headers = flags.TakeList("requestheader-username-headers"),
                         .uid_headers = flags.TakeList("requestheader-uid-headers"),
                         .group_headers = flags.TakeList("requestheader-group-headers"),
                         .extra_header_prefixes =
                             flags.TakeList("requestheader-extra-headers-prefix")},
      .client_authorities = port.client_authorities};
  http::Credentials client;
  KEELSON_ASSIGN_OR_RETURN(client.certificate, flags.TakeFile("proxy-client-cert-file"));
  KEELSON_ASSIGN_OR_RETURN(client.key, flags.TakeFile("proxy-client-key-file"));
  if (!client.certificate.empty() || !client.key.empty()) aggregation.proxy_client = client;
  return aggregation;
}

}  // namespace envtest
