// SPDX-License-Identifier: Apache-2.0
//
// Makes the certificates by which an API server and its nodes know each other.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>

#include "command_line.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/tls.h"
#include "pem_file.h"

namespace {

using namespace keelson;

constexpr char kUsage[] =
    "DIRECTORY ADDRESS...\n\n"
    "Writes an authority (ca), the server's client certificate (server), and a certificate for "
    "each\n"
    "node's address, each as NAME.crt and NAME.key. What is there already is kept.";

const http::Validity kTenYears{.lifetime = absl::Hours(24 * 3650)};

absl::Status WriteNewFile(const std::string& path, const std::string& text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return absl::ErrnoToStatus(errno, "cannot create " + path);
  const bool written = write(file, text.data(), text.size()) == static_cast<ssize_t>(text.size());
  if (close(file) == 0 && written) return absl::OkStatus();
  unlink(path.c_str());
  return absl::DataLossError("cannot write " + path);
}

// Writes `made` as STEM.crt and STEM.key, unless there is such a certificate.
absl::Status Keep(const std::string& stem, const absl::StatusOr<http::Credentials>& made) {
  KEELSON_RETURN_IF_ERROR(made.status());
  if (std::error_code error; std::filesystem::exists(stem + ".crt", error)) return absl::OkStatus();
  KEELSON_RETURN_IF_ERROR(WriteNewFile(stem + ".key", made->key));
  KEELSON_RETURN_IF_ERROR(WriteNewFile(stem + ".crt", made->certificate));
  std::cout << "wrote " << stem << ".crt and " << stem << ".key\n";
  return absl::OkStatus();
}

absl::Status Run(const std::vector<char*>& arguments) {
  if (arguments.empty()) return absl::InvalidArgumentError("give a directory; see --help");
  const std::string in = std::string(arguments[0]) + "/";
  if (mkdir(in.c_str(), 0700) != 0 && errno != EEXIST) {
    return absl::ErrnoToStatus(errno, "cannot create " + in);
  }
  KEELSON_RETURN_IF_ERROR(
      Keep(in + "ca", http::MakeCertificateAuthority("keelson-nodes", kTenYears)));
  http::Credentials authority;
  KEELSON_ASSIGN_OR_RETURN(authority.certificate, ReadPem(in + "ca.crt"));
  KEELSON_ASSIGN_OR_RETURN(authority.key, ReadPem(in + "ca.key"));
  // Only nodes trust this authority, so the group is good nowhere else.
  const http::PeerCertificate server{"kube-apiserver-kubelet-client", {"system:masters"}};
  KEELSON_RETURN_IF_ERROR(
      Keep(in + "server", http::IssueClientCertificate(authority, server, kTenYears)));
  for (const std::string address : std::span(arguments).subspan(1)) {
    if (address == "ca" || address == "server") {
      return absl::InvalidArgumentError("a node cannot be called " + address + " here");
    }
    KEELSON_RETURN_IF_ERROR(
        Keep(in + address, http::IssueServerCertificate(authority, {address}, kTenYears)));
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<char*> arguments = ParseFlags(argc, argv, kUsage);
  return RunProgram([&](const Context&) { return Run(arguments); });
}
