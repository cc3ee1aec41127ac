// SPDX-License-Identifier: Apache-2.0
#include "http/messages/spdy_headers.h"

#include <new>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/http/spdy.h"

namespace keelson::http::spdy {
namespace {

// The dictionary that SPDY/3 prescribes: these words, each after its length, and then the text.
constexpr char kDictionaryWords[] =
    "options,head,post,put,delete,trace,accept,accept-charset,accept-encoding,accept-language,acc"
    "ept-ranges,age,allow,authorization,cache-control,connection,content-base,content-encoding,co"
    "ntent-language,content-length,content-location,content-md5,content-range,content-type,date,e"
    "tag,expect,expires,from,host,if-match,if-modified-since,if-none-match,if-range,if-unmodified"
    "-since,last-modified,location,max-forwards,pragma,proxy-authenticate,proxy-authorization,ran"
    "ge,referer,retry-after,server,te,trailer,transfer-encoding,upgrade,user-agent,vary,via,warni"
    "ng,www-authenticate,method,get,status,200 OK,version,HTTP/1.1,url,public,set-cookie,keep-ali"
    "ve,origin";
constexpr char kDictionaryText[] =
    "10010120120220520630030230330430530630740240540640740840941041141241341441541641750250450520"
    "3 Non-Authoritative Information204 No Content301 Moved Permanently400 Bad Request401 Unautho"
    "rized403 Forbidden404 Not Found500 Internal Server Error501 Not Implemented503 Service Unava"
    "ilableJan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec 00:00:00 Mon, Tue, Wed, Thu, Fri, Sat"
    ", Sun, GMTchunked,text/html,image/png,image/jpg,image/gif,application/xml,application/xhtml+"
    "xml,text/plain,text/javascript,publicprivatemax-age=gzip,deflate,sdchcharset=utf-8charset=is"
    "o-8859-1,utf-,*,enq=0.";

void AppendCounted(std::string& out, std::string_view text) {
  AppendWord(out, text.size());
  out += text;
}

bool TakeCounted(std::string_view& in, std::string_view& text) {
  if (in.size() < 4 || in.size() - 4 < WordAt(in)) return false;
  text = in.substr(4, WordAt(in));
  in.remove_prefix(4 + text.size());
  return true;
}

// `set` is zlib's function for one direction.
int SetDictionary(int (*set)(z_streamp, const Bytef*, uInt), z_stream& stream) {
  std::string all;
  for (const absl::string_view word : absl::StrSplit(kDictionaryWords, ',')) {
    AppendCounted(all, ToStd(word));
  }
  all += kDictionaryText;
  return set(&stream, reinterpret_cast<const Bytef*>(all.data()), static_cast<uInt>(all.size()));
}

absl::StatusOr<Headers> ReadPairs(std::string_view in) {
  if (in.size() < 4) return MalformedError("its headers have no count");
  const std::uint32_t count = WordAt(in);
  in.remove_prefix(4);
  Headers headers;
  for (std::uint32_t i = 0; i < count; ++i) {
    std::string_view name;
    std::string_view value;
    if (!TakeCounted(in, name) || !TakeCounted(in, value)) {
      return MalformedError("its headers are cut short");
    }
    headers.Add(name, value);
  }
  return headers;
}

}  // namespace

void AppendWord(std::string& out, std::size_t word) {
  for (const int shift : {24, 16, 8, 0}) out += static_cast<char>(word >> shift);
}

std::uint32_t WordAt(std::string_view bytes) {
  std::uint32_t word = 0;
  for (const char byte : bytes.substr(0, 4)) word = word << 8 | static_cast<unsigned char>(byte);
  return word;
}

absl::Status MalformedError(std::string_view why) {
  return absl::InvalidArgumentError(Cat("malformed SPDY frame: ", why));
}

HeaderCodec::HeaderCodec(Use use) : use_(use) {
  // A window that just holds the dictionary, and the least memory: the headers are few.
  const int result = use == Use::kRead ? inflateInit(&stream_)
                                       : deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, 11, 1,
                                                      Z_DEFAULT_STRATEGY);
  if (result != Z_OK) throw std::bad_alloc();
  if (use == Use::kWrite) SetDictionary(deflateSetDictionary, stream_);
}

HeaderCodec::~HeaderCodec() { (use_ == Use::kRead ? inflateEnd : deflateEnd)(&stream_); }

void HeaderCodec::Aim(std::string_view in, std::string& out) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.data()));
  stream_.avail_in = static_cast<uInt>(in.size());
  stream_.next_out = reinterpret_cast<Bytef*>(out.data());
  stream_.avail_out = static_cast<uInt>(out.size());
}

std::string HeaderCodec::Write(const Headers& headers) {
  std::string plain;
  AppendWord(plain, headers.end() - headers.begin());
  for (const auto& [name, value] : headers) {
    AppendCounted(plain, absl::AsciiStrToLower(name));
    AppendCounted(plain, value);
  }
  constexpr std::size_t kFlushBytes = 32;
  std::string block(deflateBound(&stream_, plain.size()) + kFlushBytes, '\0');
  Aim(plain, block);
  deflate(&stream_, Z_SYNC_FLUSH);
  block.resize(block.size() - stream_.avail_out);
  return block;
}

absl::StatusOr<Headers> HeaderCodec::Read(std::string_view block) {
  std::string plain(FrameReader::kMaxControlBytes + 1, '\0');
  Aim(block, plain);
  int result = inflate(&stream_, Z_SYNC_FLUSH);
  if (result == Z_NEED_DICT && SetDictionary(inflateSetDictionary, stream_) == Z_OK) {
    result = inflate(&stream_, Z_SYNC_FLUSH);
  }
  if (stream_.avail_out == 0) return MalformedError("its headers are too long");
  if (result != Z_OK) return MalformedError("its headers cannot be decompressed");
  plain.resize(plain.size() - stream_.avail_out);
  return ReadPairs(plain);
}

}  // namespace keelson::http::spdy
