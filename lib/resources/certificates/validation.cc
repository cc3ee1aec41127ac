// SPDX-License-Identifier: Apache-2.0
#include "resources/certificates/validation.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/http/x509.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using RequestCondition = certificates::v1::CertificateSigningRequestCondition;

void ValidateSignerName(const std::string& name, const Field& field) {
  constexpr std::size_t kMaxDomain = 253;
  constexpr std::size_t kMaxName = 571;
  if (!field.Present(name)) return;
  if (std::ranges::count(name, '/') != 1) {
    return field.Invalid(
        name, "must be a fully qualified domain and path of the form 'example.com/signer-name'");
  }
  if (name == "kubernetes.io/legacy-unknown") {
    return field.Invalid(name, "the legacy signerName is not allowed via this API version");
  }
  const std::string domain = name.substr(0, name.find('/'));
  field.MaxLength(domain, kMaxDomain);
  if (domain.find('.') == std::string::npos)
    field.Invalid(domain, "should be a domain with at least two segments separated by dots");
  for (const absl::string_view label : absl::StrSplit(domain, '.')) {
    if (!field.Name(ToStd(label), CheckDnsLabel)) break;
  }
  const std::string path = name.substr(domain.size() + 1);
  for (const absl::string_view part : absl::StrSplit(path, '.')) {
    if (!field.Name(ToStd(part), CheckDnsSubdomain)) break;
  }
  field.MaxLength(name, kMaxName);
}

void ValidateUsages(const List<std::string>& usages, const Field& field) {
  if (usages.empty()) field.Required();
  absl::flat_hash_set<std::string> seen;
  field.Each(usages, [&seen](const std::string& usage, const Field& item) {
    item.OneOf(usage, {"any",
                       "cert sign",
                       "client auth",
                       "code signing",
                       "content commitment",
                       "crl sign",
                       "data encipherment",
                       "decipher only",
                       "digital signature",
                       "email protection",
                       "encipher only",
                       "ipsec end system",
                       "ipsec tunnel",
                       "ipsec user",
                       "key agreement",
                       "key encipherment",
                       "microsoft sgc",
                       "netscape sgc",
                       "ocsp signing",
                       "s/mime",
                       "server auth",
                       "signing",
                       "timestamping"});
    item.Unique(usage, seen);
  });
}

bool IsApprovedAndDenied(const SigningRequest& request) {
  return CountConditions(request, "Approved") > 0 && CountConditions(request, "Denied") > 0;
}

bool RepeatsAType(const SigningRequest& request) {
  absl::flat_hash_set<std::string> seen;
  return std::ranges::any_of(request.status().conditions(), [&seen](const RequestCondition& one) {
    return !seen.insert(one.type()).second;
  });
}

// As a condition that has been given can never be removed, what was stored amiss is excused.
void ValidateRequestConditions(const SigningRequest& request, const SigningRequest& old,
                               const Field& field) {
  const bool may_repeat = RepeatsAType(old);
  const bool may_lack_type = CountConditions(old, "") > 0;
  absl::flat_hash_set<std::string> seen;
  field.Each(request.status().conditions(),
             [&](const RequestCondition& condition, const Field& item) {
               if (!may_lack_type) (item / "type").Present(condition.type());
               if (!may_repeat) (item / "type").Unique(condition.type(), seen);
               if (!(item / "status").Present(condition.status())) return;
               if (IsAnyOf(condition.type(), {"Approved", "Denied", "Failed"})) {
                 (item / "status").OneOf(condition.status(), {"True"});
               } else {
                 (item / "status").OneOf(condition.status(), {"False", "True", "Unknown"});
               }
             });
  if (IsApprovedAndDenied(request) && !IsApprovedAndDenied(old)) {
    field.Invalid("Denied", "Approved and Denied conditions are mutually exclusive");
  }
  for (const char* type : {"Approved", "Denied", "Failed"}) {
    if (CountConditions(request, type) < CountConditions(old, type)) {
      field.Forbidden(Cat("updates may not remove a condition of type ", Quote(type)));
    }
  }
}

void ValidateIssued(const std::string& certificate, const std::string& old, const Field& field) {
  if (certificate == old) return;
  if (!old.empty()) field.Forbidden("updates may not modify existing certificate content");
  if (certificate.empty()) return;
  if (const absl::Status read = http::CheckCertificateBlocks(certificate); !read.ok()) {
    field.Invalid("<certificate data>", ToStd(read.message()));
  }
}

}  // namespace

int CountConditions(const SigningRequest& request, std::string_view type) {
  return static_cast<int>(
      std::ranges::count(request.status().conditions(), type, &RequestCondition::type));
}

void ValidateSigningRequest(const SigningRequest& request, const SigningRequest* old,
                            const Field& root) {
  constexpr int kMinSeconds = 600;
  if (old != nullptr) return;  // An update changes nothing but metadata.
  const auto& spec = request.spec();
  const Field field = root / "spec";
  if (const absl::Status read = http::CheckSigningRequest(spec.request()); !read.ok()) {
    const bool framed =
        spec.request().find("-----BEGIN CERTIFICATE REQUEST-----") != std::string::npos;
    (field / "request")
        .Invalid("<request data>",
                 framed ? ToStd(read.message()) : "PEM block type must be CERTIFICATE REQUEST");
  }
  ValidateUsages(spec.usages(), field / "usages");
  ValidateSignerName(spec.signer_name(), field / "signerName");
  if (spec.has_expiration_seconds() && spec.expiration_seconds() < kMinSeconds) {
    (field / "expirationSeconds")
        .Invalid(spec.expiration_seconds(),
                 "may not specify a duration less than 600 seconds (10 minutes)");
  }
}

void ValidateSigning(const SigningRequest& request, const SigningRequest* old, const Field& root) {
  const Field conditions = root / "status" / "conditions";
  ValidateRequestConditions(request, *old, conditions);
  for (const char* type : {"Approved", "Denied"}) {
    if (CountConditions(request, type) > CountConditions(*old, type)) {
      conditions.Forbidden(Cat("updates may not add a condition of type ", Quote(type)));
    }
  }
  ValidateIssued(request.status().certificate(), old->status().certificate(),
                 root / "status" / "certificate");
}

void ValidateApproval(const SigningRequest& request, const SigningRequest* old, const Field& root) {
  ValidateRequestConditions(request, *old, root / "status" / "conditions");
}

}  // namespace keelson::resources
