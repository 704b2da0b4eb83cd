/** Canal-JSON, from TiCDC and from Alibaba Canal. */
@NullMarked
package dev.freshet.format.canal;

import org.jspecify.annotations.NullMarked;
