#include "io/url.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"

namespace cvocl {
namespace {

constexpr std::string_view kAfterScheme = "://";
constexpr std::array kSchemes{"http", "https", "rtmp", "rtsp", "srt", "tcp", "udp"};
constexpr std::size_t kNowhere = std::string_view::npos;

/// What follows the scheme, as it was typed, by its concealed form.
std::map<std::string, std::string> typed_urls;
std::map<std::string, Url> admitted_urls;

bool is_surely_host(std::string_view text) {
  const std::string_view host = text.substr(0, text.find(':'));
  return host.find('.') != kNowhere || host == "localhost" || host.starts_with('[');
}

std::string_view up_to_path(std::string_view text) {
  return text.substr(0, text.find_first_of("/?#"));
}

/// With its @. A password may hold any letter, so it reaches to the last @, unless that is one of the path's.
std::size_t login_length(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == kNowhere) return 0;
  const std::string_view first = up_to_path(text);
  if (first.find('@') != kNowhere) return at + 1;
  const std::size_t colon = first.rfind(':');
  if (colon == kNowhere || first.starts_with('[')) return 0;
  const bool has_port =
      colon + 1 < first.size() && first.find_first_not_of("0123456789", colon + 1) == kNowhere;
  return has_port && (is_surely_host(first) || !is_surely_host(up_to_path(text.substr(at + 1)))) ? 0 : at + 1;
}

/// Servers call their secrets anything, so it is the others that are listed.
bool is_open_key(std::string_view key) {
  constexpr std::array kKeys{"action",    "buffer_size", "camera",     "channel",  "compression",
                             "fifo_size", "fps",         "latency",    "listen",   "localaddr",
                             "localport", "mode",        "pbkeylen",   "pkt_size", "profile",
                             "proto",     "quality",     "resolution", "reuse",    "stream",
                             "subtype",   "transtype",   "ttl",        "unicast",  "videocodec"};
  return std::ranges::count(kKeys, lower_case(key)) > 0;
}

/// Writes what follows a scheme with `mask` for each secret.
class Concealer {
 public:
  Concealer(std::string_view text, bool has_stream_key, std::string mask) : mask_(std::move(mask)) {
    const std::size_t login = login_length(text);
    if (login > 0) add_login(text.substr(0, login - 1));
    text.remove_prefix(login);
    const std::string_view host = up_to_path(text);
    shown += host;
    text.remove_prefix(host.size());
    const std::size_t query = std::min(text.find('?'), text.size());
    has_stream_key ? add_stream_key(text.substr(0, query)) : add_path(text.substr(0, query));
    add_query(text.substr(query));
  }

  std::string shown;
  std::vector<std::string> secrets;

 private:
  /// All from `start` is secret.
  void add(std::string_view text, std::size_t start) {
    shown += text.substr(0, start);
    if (start >= text.size()) return;
    shown += mask_;
    secrets.emplace_back(text.substr(start));
  }

  /// A name with no password is a token.
  void add_login(std::string_view login) {
    const std::size_t colon = login.find(':');
    add(login, colon == kNowhere || colon + 1 == login.size() ? 0 : colon + 1);
    shown += '@';
  }

  /// It follows the application's name, or stands alone.
  void add_stream_key(std::string_view path) {
    const std::size_t slash = path.find('/', 1);
    add(path, slash == kNowhere ? 1 : slash + 1);
  }

  /// Some cameras take their password there.
  void add_path(std::string_view path) {
    const std::string lower = lower_case(path);
    std::size_t start = kNowhere;
    for (const std::string_view key :
         {"password=", "passwd=", "pass=", "pwd=", "token=", "key=", "secret="}) {
      if (const std::size_t at = lower.find(key); at != kNowhere) start = std::min(start, at + key.size());
    }
    add(path, start);
  }

  /// A secret may hold a &, so it reaches to the next open key.
  void add_query(std::string_view query) {
    const auto is_open = [&](std::size_t at) {
      return is_open_key(query.substr(at + 1, query.find_first_of("=&", at + 1) - at - 1));
    };
    while (!query.empty()) {
      std::size_t end = query.find('&', 1);
      while (!is_open(0) && end != kNowhere && !is_open(end)) end = query.find('&', end + 1);
      const std::string_view part = query.substr(0, end);
      const std::size_t sign = part.find_first_of("=&", 1);
      // A token in Base64 may end with signs.
      const bool has_key =
          sign != kNowhere && part[sign] == '=' && part.find_first_not_of('=', sign) != kNowhere;
      add(part, is_open(0) ? kNowhere : has_key ? sign + 1 : 1);
      query.remove_prefix(part.size());
    }
  }

  std::string mask_;
};

bool has_stream_key(std::string_view scheme) {
  return lower_case(scheme).find("rtmp") != kNowhere;
}

/// FFmpeg would take these for the end of the host, or for an escape.
std::string escaped_login(std::string_view login) {
  std::string escaped;
  for (; !login.empty(); login.remove_prefix(1)) {
    const bool is_escape =
        login.size() > 2 && login[0] == '%' && login.find_first_not_of("0123456789abcdefABCDEF", 1) > 2;
    const bool is_odd = !is_escape && std::string_view("/?# %").find(login[0]) != kNowhere;
    escaped += is_odd ? fmt::format("%{:02X}", int{login[0]}) : std::string(1, login[0]);
  }
  return escaped;
}

/// A wrong guess would send the password to another host.
void refuse_unclear_host(const std::string& name, std::string_view login) {
  for (std::size_t at = login.find('@'); at + 1 < login.size() && at != kNowhere;
       at = login.find('@', at + 1)) {
    const std::string_view next = up_to_path(login.substr(at + 1));
    if (next.find('@') == kNowhere && is_surely_host(next))
      throw UsageError(
          fmt::format("{} could mean two hosts; write %40 for each @ but the one before the host", name));
  }
}

/// As in "rtsp:/host" and "rtsp//host".
bool has_broken_scheme(std::string_view word) {
  const std::size_t end = word.find_first_of(":;/\\");
  return end != kNowhere && std::ranges::count(kSchemes, lower_case(word.substr(0, end))) > 0 &&
         (word[end] == '/' ? word.substr(end).starts_with("//") : word.find_first_of("/@?") != kNowhere);
}

/// As in "admin:secret@192.0.2.1/stream". A host's name could not be told from a chain's "blend:a@2x.png".
bool is_login_without_scheme(std::string_view word) {
  const std::size_t at = word.rfind('@');
  if (at == kNowhere || word.find(':') > at) return false;
  const std::string_view host = word.substr(at + 1, word.find_first_of(":/?", at) - at - 1);
  return std::ranges::count(host, '.') == 3 && host.find_first_not_of("0123456789.") == kNowhere;
}

/// It would be taken for a file, whose name is shown whole.
void refuse_mistyped_url(const std::string& word) {
  std::error_code error;
  if (!(has_broken_scheme(word) || is_login_without_scheme(word)) || std::filesystem::exists(word, error))
    return;
  throw UsageError(
      "a name looks like a mistyped URL, and is not shown since it may hold a password; write it as in "
      "rtsp://USER:PASSWORD@HOST/PATH, or put ./ before a file's name");
}

}  // namespace

bool looks_like_url(std::string_view text) {
  text = trimmed(text);
  const std::size_t end = text.find(kAfterScheme);
  return end != kNowhere && end > 0 && std::ranges::all_of(text.substr(0, end), [](unsigned char letter) {
           return std::isalnum(letter) != 0 || letter == '+';
         });
}

std::string conceal_url(const std::string& word) {
  const std::size_t scheme = word.find(kAfterScheme);
  if (word.starts_with("./") || word.starts_with('/')) return word;
  if (scheme == kNowhere) {
    refuse_mistyped_url(word);
    return word;
  }
  const std::string head = word.substr(0, scheme + kAfterScheme.size());
  const std::string_view typed = trimmed(std::string_view(word).substr(head.size()));
  std::string shown = Concealer(typed, has_stream_key(head), "***").shown;
  for (std::string mask = "****"; shown != typed; mask += '*') {
    if (typed_urls.try_emplace(shown, typed).first->second == typed) break;
    shown = Concealer(typed, has_stream_key(head), mask).shown;
  }
  return head + shown;
}

std::string admit_url(const std::string& concealed, const NetworkSettings& settings) {
  Url url{.name = std::string(trimmed(concealed)), .settings = settings};
  url.scheme = lower_case(url.name.substr(0, url.name.find(kAfterScheme)));
  if (std::ranges::count(kSchemes, url.scheme) == 0) {
    throw UsageError(fmt::format("{}: a URL starts with one of {}; for a file of that name, put ./ before it",
                                 url.name, fmt::join(kSchemes, ", ")));
  }
  const std::string shown = url.name.substr(url.scheme.size() + kAfterScheme.size());
  const auto known = typed_urls.find(shown);
  const std::string& typed = known == typed_urls.end() ? shown : known->second;
  const std::string login = typed.substr(0, login_length(typed));
  refuse_unclear_host(url.name, login);
  std::string place = typed.substr(login.size());
  if (up_to_path(place).empty()) throw UsageError(url.name + " names no host");
  for (std::size_t at = 0; url.is_http() && (at = place.find(' ', at)) != kNowhere;)
    place.replace(at, 1, "%20");
  url.address = fmt::format("{}://{}{}", url.scheme, escaped_login(login), place);
  url.secrets = Concealer(typed, has_stream_key(url.scheme), "").secrets;

  std::string_view path = std::string_view(shown).substr(login_length(shown));
  path = path.substr(0, path.find_first_of("?#"));
  if (const std::size_t slash = path.rfind('/');
      url.is_http() && slash != kNowhere && !typed.ends_with("#stream"))
    url.file_name = path.substr(slash + 1);
  return admitted_urls.insert_or_assign(url.name, url).first->first;
}

const Url* find_url(const std::string& name) {
  const auto found = admitted_urls.find(name);
  return found == admitted_urls.end() ? nullptr : &found->second;
}

}  // namespace cvocl
