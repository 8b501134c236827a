#pragma once

// From T.81, table B.1.

namespace cvocl::jpeg {

/// The byte before each of the others.
constexpr unsigned char kMarker = 0xFF;
constexpr unsigned char kBaselineFrame = 0xC0;
constexpr unsigned char kExtendedFrame = 0xC1;
constexpr unsigned char kProgressiveFrame = 0xC2;
constexpr unsigned char kHuffmanTables = 0xC4;
constexpr unsigned char kFirstRestart = 0xD0;
constexpr unsigned char kStartOfImage = 0xD8;
constexpr unsigned char kEndOfImage = 0xD9;
constexpr unsigned char kStartOfScan = 0xDA;
constexpr unsigned char kQuantisers = 0xDB;
constexpr unsigned char kRestartInterval = 0xDD;
constexpr unsigned char kFirstApplication = 0xE0;
constexpr unsigned char kAdobeApplication = 0xEE;
constexpr unsigned char kComment = 0xFE;

}  // namespace cvocl::jpeg
