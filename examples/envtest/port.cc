// SPDX-License-Identifier: Apache-2.0
#include "port.h"

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "keelson/base/status_macros.h"
#include "pem_file.h"

namespace envtest {
namespace {

using namespace keelson;

// As kube-apiserver does in a --cert-dir that has none.
absl::Status WriteSelfSigned(const std::filesystem::path& certificate,
                             const std::filesystem::path& key, const std::string& host) {
  namespace fs = std::filesystem;
  KEELSON_ASSIGN_OR_RETURN(const auto authority, http::MakeCertificateAuthority("keelson"));
  KEELSON_ASSIGN_OR_RETURN(
      const auto own, http::IssueServerCertificate(authority, {"localhost", "127.0.0.1", host}));
  std::error_code error;
  fs::create_directories(key.parent_path(), error);
  std::ofstream secret(key);
  fs::permissions(key, fs::perms::owner_read | fs::perms::owner_write, error);
  if (error || !(secret << own.key << std::flush) ||
      !(std::ofstream(certificate) << own.certificate << authority.certificate << std::flush)) {
    return absl::InvalidArgumentError("--cert-dir: cannot write " + certificate.string());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<http::Credentials>> TakeCertificate(Flags& flags,
                                                                 const std::string& host) {
  const std::filesystem::path directory = flags.TakeLast("cert-dir").value_or("");
  http::Credentials given;
  KEELSON_ASSIGN_OR_RETURN(given.certificate, flags.TakeFile("tls-cert-file"));
  KEELSON_ASSIGN_OR_RETURN(given.key, flags.TakeFile("tls-private-key-file"));
  if (!given.certificate.empty() || !given.key.empty()) return given;
  if (directory.empty()) return std::nullopt;

  const auto certificate = directory / "apiserver.crt";
  const auto key = directory / "apiserver.key";
  if (std::error_code error;
      !std::filesystem::exists(certificate, error) && !std::filesystem::exists(key, error)) {
    KEELSON_RETURN_IF_ERROR(WriteSelfSigned(certificate, key, host));
  }
  KEELSON_ASSIGN_OR_RETURN(given.certificate, ReadPem(certificate));
  KEELSON_ASSIGN_OR_RETURN(given.key, ReadPem(key));
  return given;
}

}  // namespace

absl::StatusOr<ServeOptions> TakePort(Flags& flags) {
  ServeOptions serve;
  const std::string host = flags.TakeLast("bind-address").value_or("127.0.0.1");
  serve.address = (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
                  flags.TakeLast("secure-port").value_or("6443");
  KEELSON_ASSIGN_OR_RETURN(serve.certificate, TakeCertificate(flags, host));
  KEELSON_ASSIGN_OR_RETURN(serve.client_authorities, flags.TakeFile("client-ca-file"));
  return serve;
}

}  // namespace envtest
