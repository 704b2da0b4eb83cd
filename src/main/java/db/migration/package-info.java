/** The migrations that SQL alone cannot express. Flyway finds them here. One that fails is rolled back, and stops the start-up. */
package db.migration;
