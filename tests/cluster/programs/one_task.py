from cluster import RaySettings, connect

with connect(RaySettings(workers=1)) as pool:
    print(pool.map(abs, [-3]))
