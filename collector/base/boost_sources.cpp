// Compiles the sources of Boost.JSON, and of Boost.URL before Boost 1.82, where it has no library.
#include <boost/json/src.hpp>
#include <boost/version.hpp>
#if BOOST_VERSION < 108200
#include <boost/url/src.hpp>
#endif
