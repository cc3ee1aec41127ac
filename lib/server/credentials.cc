// SPDX-License-Identifier: Apache-2.0
#include "server/credentials.h"

#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "base/system/files.h"
#include "keelson/base/status_macros.h"

namespace keelson {
namespace {

absl::StatusOr<ServerCredentials> MakeCredentials() {
  ServerCredentials made;
  KEELSON_ASSIGN_OR_RETURN(made.authority, http::MakeCertificateAuthority(
                                               "keelson", {.lifetime = kCertificateLifetime}));
  KEELSON_ASSIGN_OR_RETURN(made.admin_token, http::RandomToken());
  return made;
}

}  // namespace

absl::StatusOr<ServerCredentials> LoadOrMakeCredentials(const std::string& directory) {
  if (directory.empty()) return MakeCredentials();
  const std::string key = directory + "/ca.key";
  const std::string token = directory + "/admin-token";
  const std::string certificate = directory + "/ca.crt";

  if (::mkdir(directory.c_str(), 0700) != 0 && errno != EEXIST) {
    return absl::FailedPreconditionError(Cat("cannot make the directory ", Quote(directory), ": ",
                                             std::generic_category().message(errno)));
  }
  // The certificate is written first under another name, and last under its own. So a set that was
  // cut short, of which no client can hold anything, can be told from someone else's files.
  const std::string unfinished = certificate + ".new";
  std::error_code error;
  if (!std::filesystem::exists(certificate, error) && !error) {
    for (const std::string& file : {key, token}) {
      if (!std::filesystem::exists(file, error) || std::filesystem::exists(unfinished, error))
        continue;
      return absl::FailedPreconditionError(Cat(Quote(file), " is there without ",
                                               Quote(certificate),
                                               "; put that back, or choose another directory"));
    }
    KEELSON_ASSIGN_OR_RETURN(ServerCredentials made, MakeCredentials());
    KEELSON_RETURN_IF_ERROR(WriteFile(unfinished, made.authority.certificate, 0600));
    KEELSON_RETURN_IF_ERROR(WriteFile(key, made.authority.key, 0600));
    KEELSON_RETURN_IF_ERROR(WriteFile(token, made.admin_token + "\n", 0600));
    KEELSON_RETURN_IF_ERROR(WriteFile(certificate, made.authority.certificate, 0600));
    std::filesystem::remove(unfinished, error);
    return made;
  }

  ServerCredentials kept;
  KEELSON_ASSIGN_OR_RETURN(kept.authority.certificate, ReadFile(certificate));
  KEELSON_ASSIGN_OR_RETURN(kept.authority.key, ReadFile(key));
  KEELSON_ASSIGN_OR_RETURN(kept.admin_token, ReadFile(token));
  absl::StripAsciiWhitespace(&kept.admin_token);
  if (kept.admin_token.empty()) {
    return absl::FailedPreconditionError(Cat(Quote(token), " holds no token"));
  }
  return kept;
}

}  // namespace keelson
