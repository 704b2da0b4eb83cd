/** Canal-JSON, from TiCDC and from Alibaba Canal, with the MySQL DDL that it carries. */
@NullMarked
package dev.freshet.event.canal;

import org.jspecify.annotations.NullMarked;
