-- Runs once, in the official image's first start. geomcp is no superuser, and the superuser is
-- left with no password, so it can connect only over the server's own socket.
\getenv password POSTGRES_PASSWORD
CREATE ROLE geomcp LOGIN CREATEROLE PASSWORD :'password';
CREATE DATABASE geomcp OWNER geomcp;
ALTER ROLE postgres PASSWORD NULL;
