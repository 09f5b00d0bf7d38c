local base = {
  name: error 'no name',
  replicas: 1,
  labels: { app: $.name, tier: if $.replicas > 2 then 'web' else 'batch' },
  ports: [{ name: '%s-%d' % [$.name, i], port: 8000 + i } for i in std.range(1, $.replicas)],
};
local fleet = [base { name: 'service%d' % i, replicas: i % 5 + 1 } for i in std.range(1, 200)];
std.md5(std.manifestJsonEx(fleet, '  '))
