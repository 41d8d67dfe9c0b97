# A part is five objects, each about as large as those of well-known public charts.
parts: 4
# Each is 600 kB of descriptions, as the CRDs of an operator are.
schemas: 0
