// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/x509.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <optional>

#include "base/strings.h"
#include "http/tls/openssl.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

using SigningRequest = Owned<X509_REQ, X509_REQ_free>;

void FreeBuffer(void* buffer) { OPENSSL_free(buffer); }

struct Block {
  std::string type;
  bool has_headers = false;
  std::vector<unsigned char> der;
};

class BlockReader {
 public:
  explicit BlockReader(std::string_view pem)
      : bio_(BIO_new_mem_buf(pem.empty() ? "" : pem.data(), static_cast<int>(pem.size()))) {}

  // Nothing after the last.
  absl::StatusOr<std::optional<Block>> Next() {
    char* type = nullptr;
    char* headers = nullptr;
    unsigned char* der = nullptr;
    long size = 0;  // NOLINT(google-runtime-int): OpenSSL's type.
    if (PEM_read_bio(bio_.get(), &type, &headers, &der, &size) != 1) {
      const bool ended = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
      const std::string reason = TakeOpenSslError();
      if (ended) return std::optional<Block>();
      return absl::InvalidArgumentError(Cat("a PEM block is malformed: ", reason));
    }
    const Owned<void, FreeBuffer> buffers[] = {Owned<void, FreeBuffer>(type),
                                               Owned<void, FreeBuffer>(headers),
                                               Owned<void, FreeBuffer>(der)};
    return std::optional(Block{type, *headers != '\0', {der, der + size}});
  }

 private:
  Owned<BIO, BIO_free> bio_;
};

// `decode` is one of OpenSSL's d2i functions.
template <typename Result, typename Decode>
absl::StatusOr<Result> DecodeBlock(const Block& block, Decode decode) {
  const unsigned char* next = block.der.data();
  Result result(decode(nullptr, &next, std::ssize(block.der)));
  if (result != nullptr && next == block.der.data() + block.der.size()) return result;
  return absl::InvalidArgumentError(Cat("the ", block.type, " is malformed: ",
                                        result != nullptr ? "trailing data" : TakeOpenSslError()));
}

absl::StatusOr<SigningRequest> ReadSigningRequest(std::string_view pem) {
  KEELSON_ASSIGN_OR_RETURN(const std::optional<Block> block, BlockReader(pem).Next());
  if (!block || block->type != "CERTIFICATE REQUEST") {
    return absl::InvalidArgumentError("PEM block type must be CERTIFICATE REQUEST");
  }
  return DecodeBlock<SigningRequest>(*block, d2i_X509_REQ);
}

absl::Status AddOrganizations(X509_NAME* subject, std::vector<std::string>& organizations) {
  for (int at = X509_NAME_get_index_by_NID(subject, NID_organizationName, -1); at >= 0;
       at = X509_NAME_get_index_by_NID(subject, NID_organizationName, at)) {
    unsigned char* text = nullptr;
    const int size =
        ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
    if (size < 0) {
      return absl::InvalidArgumentError(Cat("an organization is no text: ", TakeOpenSslError()));
    }
    const Owned<void, FreeBuffer> buffer(text);
    organizations.emplace_back(text, text + size);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckSigningRequest(std::string_view pem) {
  KEELSON_ASSIGN_OR_RETURN(const SigningRequest request, ReadSigningRequest(pem));
  EVP_PKEY* const key = X509_REQ_get0_pubkey(request.get());
  if (key != nullptr && X509_REQ_verify(request.get(), key) == 1) return absl::OkStatus();
  ERR_clear_error();
  return absl::InvalidArgumentError("the request is not signed with the key that it holds");
}

absl::StatusOr<std::vector<std::string>> RequestedOrganizations(std::string_view pem) {
  constexpr std::string_view kStart = "-----BEGIN CERTIFICATE REQUEST-----";
  std::size_t start = pem.find(kStart);
  if (start == std::string_view::npos) {
    return absl::InvalidArgumentError("there is no CERTIFICATE REQUEST block");
  }
  std::vector<std::string> organizations;
  while (start != std::string_view::npos) {
    const std::size_t end = pem.find(kStart, start + 1);
    KEELSON_ASSIGN_OR_RETURN(const auto request,
                             ReadSigningRequest(pem.substr(start, end - start)));
    KEELSON_RETURN_IF_ERROR(
        AddOrganizations(X509_REQ_get_subject_name(request.get()), organizations));
    start = end;
  }
  return organizations;
}

absl::Status CheckCertificateBlocks(std::string_view pem) {
  BlockReader reader(pem);
  for (bool first = true;; first = false) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<Block> block, reader.Next());
    if (!block) {
      return first ? absl::InvalidArgumentError("must contain at least one CERTIFICATE PEM block")
                   : absl::OkStatus();
    }
    if (block->type != "CERTIFICATE") {
      return absl::InvalidArgumentError(
          Cat("only CERTIFICATE PEM blocks are allowed, found ", Quote(Abbreviate(block->type))));
    }
    if (block->has_headers) return absl::InvalidArgumentError("a PEM block may have no headers");
    KEELSON_RETURN_IF_ERROR(DecodeBlock<Certificate>(*block, d2i_X509).status());
  }
}

absl::Status CheckAuthorities(std::string_view pem) {
  BlockReader reader(pem);
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<Block> block, reader.Next());
    if (!block) return absl::InvalidArgumentError("there is no well-formed CERTIFICATE block");
    if (block->type == "CERTIFICATE" && DecodeBlock<Certificate>(*block, d2i_X509).ok()) {
      return absl::OkStatus();
    }
  }
}

}  // namespace keelson::http
