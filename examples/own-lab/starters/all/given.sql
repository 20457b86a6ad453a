CREATE TABLE tickets (order_id text NOT NULL);
CREATE TABLE stock (seats integer NOT NULL);
INSERT INTO stock VALUES (10);
