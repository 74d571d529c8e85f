# Our classes. Each inherits what it does not state from its parent (`is`), but for the fields
# marked *. Sizes are in metres, and hold about 95% of real things as they are usually placed.
#
#   is        its parent: a true and natural name for it, which an unsure node falls back to
#   also      * synonyms, and its names in detectors and data sets (COCO, 3DSSG, NYU, ProcTHOR)
#   includes  * particular things of this class that have no class of their own
#   like      a class that it counts as, for `is_a` and trained networks, but is never called
#   looks     * a phrase for the image-text model, where the name alone is ambiguous
#   broad     * it is too broad to be recognised as such
#   rarity    * 0 for what most buildings have, 1 for the ordinary (the default), 2 for the rare
#   length    [least, most] for its longer horizontal side
#   width     [least, most] for its shorter horizontal side
#   height    [least, most]
#   elevation [least, most] for the height of its middle above the floor
#   on        where it usually is, likeliest first: floor, surface, wall, ceiling
#   rests     the predicate for resting on something
#   hangs     the predicate for being held by a wall or a ceiling
#   holds     things are put on it (top), on it or into it (inside), or on a ledge below its top (seat)
#   flat      it may lie flush with a larger surface: level, or upright
#   fitted    it is built along walls and square to them, and may be long or L-shaped
#   backed    it has a raised back, and faces away from that
#   reflects  it shows things that are elsewhere
#   moves     it moves by itself, so it is kept out of the map
#   ranked    3DSSG compares its size and height with others of its class
#   parts     classes that are part of it when they touch it
#   affords   what can be done with it; adds to the parent's
#   states    the states that it can be in
object: {also: [objects, thing, unknown], broad: true, length: [0.02, 20], width: [0, 20], height: [0, 10], 'on': [surface, floor, wall], rests: standing on, hangs: hanging on}

# Structure
structure: {is: object, broad: true, 'on': [], hangs: attached to}
floor: {is: structure, also: [ground, shower floor, flooring], rarity: 0, affords: [walking on, placing items on]}
wall: {is: structure, also: [shower wall], looks: blank wall, rarity: 0, affords: [hanging items on]}
ceiling: {is: structure, rarity: 0}

# Parts of a building
fixture: {is: object, broad: true, 'on': [wall, floor], hangs: attached to}
door: {is: fixture, also: [doorway, exit, entrance, way out], rarity: 0, length: [0.5, 2.2], width: [0.02, 0.35], height: [1.5, 2.8], elevation: [0.8, 1.4], 'on': [wall], hangs: hanging on, flat: upright, parts: [door handle, doorframe], affords: [opening, closing, going through], states: [open, closed]}
glass door: {is: door, rarity: 0}
double door: {is: door, length: [1.2, 2.6]}
sliding door: {is: door, length: [0.7, 3.6], width: [0.02, 0.3], height: [1.8, 2.8]}
elevator door: {is: door, also: [elevator, lift], rarity: 2, length: [0.8, 2.2], width: [0.02, 0.5], height: [1.9, 2.6], affords: [changing floors]}
garage door: {is: door, rarity: 2, length: [2.2, 5.5], width: [0.03, 0.3], height: [1.9, 3.5], elevation: [0.9, 1.8]}
doorframe: {is: fixture, also: [door frame], length: [0.6, 2.3], width: [0.03, 0.4], height: [1.8, 2.8], elevation: [0.9, 1.5], 'on': [wall, floor]}
door handle: {is: fixture, also: [doorknob, door knob, handle], length: [0.04, 0.4], width: [0.02, 0.1], height: [0.03, 0.45], elevation: [0.8, 1.3], 'on': [surface, wall], affords: [opening]}
window: {is: fixture, rarity: 0, length: [0.35, 5], width: [0.02, 0.4], height: [0.35, 3], elevation: [0.9, 2.4], 'on': [wall], rests: supported by, holds: inside, flat: upright, parts: [windowsill], affords: [opening, closing, looking through], states: [open, closed]}
skylight: {is: window, rarity: 2, length: [0.4, 2.5], width: [0.4, 1.5], height: [0.02, 0.6], elevation: [2, 5], 'on': [ceiling], flat: level}
windowsill: {is: fixture, also: [window sill, ledge], length: [0.4, 5], width: [0.08, 0.5], height: [0.02, 0.12], elevation: [0.4, 1.4], 'on': [wall], holds: seat, fitted: true, affords: [placing items on]}
column: {is: fixture, also: [pillar], looks: structural column, length: [0.15, 1.2], width: [0.15, 0.9], height: [2, 5], elevation: [1, 2.5], 'on': [floor]}
beam: {is: fixture, looks: ceiling beam, rarity: 2, length: [1.5, 12], width: [0.08, 0.5], height: [0.1, 0.7], elevation: [2, 5], 'on': [ceiling, wall], fitted: true}
partition: {is: fixture, also: [room divider, cubicle, cubicle wall, divider], looks: office partition, length: [0.5, 5], width: [0.02, 0.6], height: [0.35, 2.5], 'on': [floor, surface], flat: upright, fitted: true}
stairs: {is: fixture, also: [stair, staircase, steps, stairway, step], length: [0.7, 6], width: [0.25, 3], height: [0.12, 4], 'on': [floor], parts: [railing], affords: [climbing, changing floors]}
railing: {is: fixture, also: [handrail, banister, balustrade], length: [0.5, 8], width: [0.03, 0.3], height: [0.04, 3], 'on': [floor, wall], fitted: true, affords: [holding on to]}
grab bar: {is: railing, rarity: 2, length: [0.3, 1], width: [0.04, 0.15], height: [0.03, 0.7], elevation: [0.6, 1.3], 'on': [wall]}
baseboard: {is: fixture, also: [skirting board], length: [0.5, 10], width: [0.01, 0.04], height: [0.05, 0.22], elevation: [0, 0.15], 'on': [wall], flat: upright, fitted: true}
radiator: {is: fixture, also: [heater], rarity: 0, length: [0.35, 3], width: [0.05, 0.3], height: [0.15, 1.8], elevation: [0.1, 1.2], 'on': [wall], hangs: connected to, fitted: true, affords: [heating, heating the room, warming up], states: ['on', 'off']}
pipe: {is: fixture, also: [tube, pipes], length: [0.02, 8], width: [0.02, 0.3], height: [0.02, 4], 'on': [wall, ceiling]}
duct: {is: pipe, also: [air duct], rarity: 2, length: [0.2, 10], width: [0.15, 0.9], height: [0.15, 3], elevation: [1.5, 5], 'on': [ceiling, wall]}
vent: {is: fixture, also: [air vent, grille], looks: air vent, length: [0.12, 1], width: [0.01, 0.6], height: [0.01, 0.65], 'on': [wall, ceiling, floor], flat: upright, affords: [ventilating]}
socket: {is: fixture, also: [outlet, power outlet, electrical outlet, wall socket, power socket], looks: electrical outlet, rarity: 0, length: [0.06, 0.25], width: [0.005, 0.06], height: [0.06, 0.14], elevation: [0.1, 1.3], 'on': [wall], flat: upright, affords: [charging, plugging in]}
light switch: {is: fixture, also: [switch], like: socket, rarity: 0, length: [0.06, 0.22], width: [0.005, 0.04], height: [0.07, 0.16], elevation: [0.85, 1.5], 'on': [wall], flat: upright, affords: [switching the light]}
thermostat: {is: fixture, length: [0.07, 0.18], width: [0.02, 0.05], height: [0.07, 0.15], elevation: [1.2, 1.7], 'on': [wall], flat: upright, affords: [setting the temperature]}
control panel: {is: fixture, also: [keypad], rarity: 2, length: [0.08, 0.8], width: [0.02, 0.2], height: [0.1, 0.8], elevation: [1, 1.7], 'on': [wall], flat: upright}
intercom: {is: control panel, also: [doorbell], length: [0.07, 0.25], width: [0.02, 0.1], height: [0.1, 0.35]}
electrical panel: {is: fixture, also: [fuse box, breaker box, electrical box], length: [0.2, 1.2], width: [0.05, 0.4], height: [0.25, 2], elevation: [0.9, 2], 'on': [wall], flat: upright}
smoke detector: {is: fixture, also: [smoke alarm], length: [0.09, 0.18], width: [0.03, 0.18], height: [0.03, 0.16], elevation: [2, 4], 'on': [ceiling, wall], affords: [warning of fire]}
fire alarm: {is: fixture, length: [0.08, 0.2], width: [0.03, 0.12], height: [0.08, 0.22], elevation: [1, 2.6], 'on': [wall], affords: [warning of fire]}
sprinkler: {is: fixture, looks: fire sprinkler, rarity: 2, length: [0.03, 0.12], width: [0.03, 0.12], height: [0.03, 0.15], elevation: [2.1, 5], 'on': [ceiling]}
fireplace: {is: fixture, also: [mantel, hearth], length: [0.7, 2.2], width: [0.15, 0.9], height: [0.6, 1.7], 'on': [floor], holds: seat, affords: [heating, heating the room, warming up]}
sink: {is: fixture, also: [basin, sink basin, washbasin, kitchen sink, bathroom sink], rarity: 0, length: [0.25, 1.3], width: [0.2, 0.65], height: [0.02, 1], elevation: [0.4, 1.05], 'on': [surface, wall], rests: build in, flat: level, parts: [faucet], affords: [washing hands, washing in, washing dishes, getting water]}
faucet: {is: fixture, also: [tap], rarity: 0, length: [0.04, 0.35], width: [0.03, 0.25], height: [0.06, 0.5], elevation: [0.5, 1.35], 'on': [surface, wall], affords: [getting water, washing hands]}
toilet: {is: fixture, also: [wc], rarity: 0, length: [0.35, 0.9], width: [0.33, 0.55], height: [0.3, 1.1], elevation: [0.15, 0.6], 'on': [floor, wall], backed: true, affords: [relieving oneself, flushing, sitting on]}
bidet: {is: fixture, like: toilet, rarity: 2, length: [0.45, 0.7], width: [0.33, 0.45], height: [0.25, 0.55], 'on': [floor, wall], backed: true, affords: [washing in]}
urinal: {is: fixture, rarity: 2, length: [0.3, 0.5], width: [0.25, 0.42], height: [0.45, 1.1], elevation: [0.5, 1.1], 'on': [wall], affords: [flushing, relieving oneself]}
bathtub: {is: fixture, also: [bath, tub], rarity: 0, length: [1.2, 2.2], width: [0.65, 1.5], height: [0.35, 0.85], 'on': [floor], rests: build in, holds: top, parts: [faucet], affords: [bathing in, washing in]}
shower: {is: fixture, also: [shower stall, shower cabin], length: [0.7, 1.8], width: [0.05, 1.2], height: [1.7, 2.4], parts: [shower head, faucet], affords: [washing in, showering]}
shower head: {is: fixture, length: [0.08, 0.45], width: [0.06, 0.3], height: [0.05, 0.9], elevation: [1.4, 2.25], 'on': [wall, ceiling], affords: [showering]}
drinking fountain: {is: fixture, also: [water fountain], rarity: 2, length: [0.3, 1], width: [0.3, 0.55], height: [0.2, 1.1], affords: [getting water, drinking from]}
dispenser: {is: fixture, looks: wall dispenser, length: [0.06, 0.45], width: [0.06, 0.3], height: [0.1, 0.5], 'on': [wall]}
soap dispenser: {is: dispenser, also: [hand sanitizer], length: [0.05, 0.15], width: [0.05, 0.13], height: [0.12, 0.3], elevation: [0.8, 1.5], 'on': [surface, wall], affords: [getting soap, washing hands]}
paper towel dispenser: {is: dispenser, length: [0.22, 0.4], width: [0.1, 0.27], height: [0.2, 0.5], elevation: [1, 1.7], affords: [drying hands]}
toilet paper dispenser: {is: dispenser, also: [toilet paper holder], length: [0.12, 0.5], width: [0.08, 0.18], height: [0.05, 0.35], elevation: [0.45, 1.1]}
hand dryer: {is: fixture, like: dispenser, rarity: 2, length: [0.2, 0.35], width: [0.1, 0.26], height: [0.2, 0.7], elevation: [0.85, 1.5], 'on': [wall], affords: [drying hands]}
towel rack: {is: fixture, also: [towel rail, towel bar, towel holder], length: [0.2, 1], width: [0.04, 0.3], height: [0.02, 1.5], 'on': [wall, floor], affords: [hanging items on]}
hook: {is: fixture, also: [coat hook, hooks], looks: wall hook, length: [0.02, 0.9], width: [0.02, 0.12], height: [0.03, 0.2], elevation: [1.1, 2], 'on': [wall], affords: [hanging items on, hanging clothes]}
curtain rod: {is: fixture, also: [curtain rail], rarity: 2, length: [0.7, 4.5], width: [0.02, 0.15], height: [0.02, 0.1], elevation: [1.8, 3.2], 'on': [wall, ceiling]}
board: {is: fixture, looks: board on a wall, length: [0.3, 5], width: [0.01, 0.12], height: [0.3, 2], elevation: [1, 1.9], 'on': [wall], hangs: hanging on, flat: upright}
whiteboard: {is: board, also: [white board, dry erase board], rarity: 0, length: [0.4, 4.5], width: [0.01, 0.6], height: [0.3, 2], 'on': [wall, floor], affords: [writing on]}
blackboard: {is: board, also: [chalkboard], length: [0.5, 6], width: [0.01, 0.15], height: [0.4, 1.8], affords: [writing on]}
bulletin board: {is: board, also: [notice board, noticeboard, corkboard, cork board, pinboard], length: [0.4, 3], width: [0.01, 0.08], height: [0.3, 1.5], affords: [pinning notes on, reading]}
pegboard: {is: board, also: [tool board], rarity: 2, length: [0.4, 2.5], width: [0.01, 0.15], height: [0.4, 1.5], affords: [hanging items on]}
dartboard: {is: board, rarity: 2, length: [0.4, 0.8], width: [0.03, 0.12], height: [0.4, 0.8], affords: [playing with]}
sign: {is: fixture, also: [plaque, nameplate], length: [0.1, 2], width: [0.003, 0.15], height: [0.06, 1.2], elevation: [1, 3], 'on': [wall, ceiling], hangs: hanging on, flat: upright, affords: [informing, reading]}
exit sign: {is: sign, length: [0.2, 0.45], width: [0.02, 0.15], height: [0.12, 0.3], elevation: [1.9, 3.2], affords: [finding the way out]}
mailbox: {is: fixture, also: [letterbox, pigeonholes], rarity: 2, length: [0.25, 2.5], width: [0.1, 0.45], height: [0.2, 1.8], affords: [posting mail]}

# Furniture
furniture: {is: object, broad: true, 'on': [floor], hangs: attached to}
seat: {is: furniture, also: [seating], broad: true, holds: seat, affords: [sitting on, resting]}
chair: {is: seat, rarity: 0, length: [0.3, 0.95], width: [0.3, 0.85], height: [0.55, 1.4], backed: true, ranked: true, affords: [moving]}
armchair: {is: chair, also: [sofa chair, arm chair, lounge chair, easy chair], rarity: 0, length: [0.55, 1.25], width: [0.55, 1.05], height: [0.6, 1.2], affords: [relaxing]}
recliner: {is: armchair, rarity: 2, length: [0.75, 1.7], width: [0.7, 1.05], height: [0.85, 1.2]}
dining chair: {is: chair, also: [kitchen chair], length: [0.4, 0.65], width: [0.38, 0.58], height: [0.72, 1.15]}
office chair: {is: chair, also: [desk chair, swivel chair], rarity: 0, length: [0.5, 0.8], width: [0.45, 0.75], height: [0.75, 1.35]}
rocking chair: {is: chair, rarity: 2, length: [0.65, 1.1], width: [0.52, 0.75], height: [0.8, 1.2]}
folding chair: {is: chair, rarity: 2, length: [0.42, 0.6], width: [0.05, 0.55], height: [0.72, 1], affords: [folding]}
high chair: {is: chair, also: [highchair], rarity: 2, length: [0.5, 0.85], width: [0.45, 0.65], height: [0.8, 1.15]}
sofa: {is: seat, also: [couch, settee, loveseat, futon], rarity: 0, length: [1.15, 4], width: [0.65, 1.3], height: [0.5, 1.25], backed: true, affords: [lying on, relaxing]}
sectional sofa: {is: sofa, also: [corner sofa, sectional], rarity: 2, length: [2, 4.2], width: [1.3, 3.2], height: [0.6, 1.1], fitted: true}
bench: {is: seat, also: [pew], length: [0.8, 3], width: [0.28, 0.75], height: [0.3, 1.1]}
stool: {is: seat, also: [footstool], rarity: 0, length: [0.2, 0.7], width: [0.2, 0.55], height: [0.2, 1], holds: top}
bar stool: {is: stool, also: [barstool], length: [0.33, 0.58], width: [0.33, 0.55], height: [0.6, 1.15]}
step stool: {is: stool, rarity: 2, length: [0.3, 0.6], width: [0.22, 0.55], height: [0.15, 0.65], affords: [climbing, reaching high places]}
ottoman: {is: stool, also: [pouf, pouffe, footrest], length: [0.3, 1.2], width: [0.3, 0.9], height: [0.25, 0.55]}
bean bag: {is: seat, also: [beanbag], rarity: 2, length: [0.6, 1.5], width: [0.55, 1.2], height: [0.35, 1], affords: [relaxing]}
bed: {is: furniture, rarity: 0, length: [1.6, 2.6], width: [0.75, 2.2], height: [0.25, 2], holds: seat, backed: true, parts: [headboard, mattress], affords: [sleeping in, lying on, resting]}
bunk bed: {is: bed, also: [loft bed], rarity: 2, length: [1.85, 2.4], width: [0.85, 1.6], height: [1.4, 2.1]}
crib: {is: bed, also: [cot, baby bed], rarity: 2, length: [0.9, 1.5], width: [0.5, 0.85], height: [0.7, 1.2]}
headboard: {is: furniture, length: [0.85, 2.2], width: [0.03, 0.25], height: [0.35, 1.5], 'on': [floor, wall], flat: upright}
mattress: {is: furniture, rarity: 2, length: [1.8, 2.15], width: [0.7, 2], height: [0.1, 0.4], 'on': [surface, floor], rests: lying on, holds: top, affords: [sleeping in, lying on]}
pet bed: {is: furniture, also: [dog bed, cat bed], rarity: 2, length: [0.4, 1.2], width: [0.35, 0.9], height: [0.08, 0.35], holds: seat}
cat tree: {is: furniture, also: [scratching post], rarity: 2, length: [0.3, 1], width: [0.3, 0.7], height: [0.45, 2]}
table: {is: furniture, rarity: 0, length: [0.4, 6], width: [0.3, 1.8], height: [0.25, 1.2], holds: top, ranked: true, affords: [placing items on]}
dining table: {is: table, also: [kitchen table], rarity: 0, length: [0.7, 3], width: [0.6, 1.3], height: [0.68, 0.95], affords: [eating at]}
coffee table: {is: table, also: [couch table], rarity: 0, length: [0.5, 1.6], width: [0.4, 1.1], height: [0.2, 0.6]}
side table: {is: table, also: [end table], rarity: 0, length: [0.3, 0.9], width: [0.28, 0.65], height: [0.35, 0.8]}
console table: {is: table, rarity: 2, length: [0.7, 1.9], width: [0.22, 0.5], height: [0.65, 0.95]}
conference table: {is: table, also: [meeting table], length: [1.6, 7], width: [0.8, 2], height: [0.68, 0.8], affords: [working at, meeting at]}
desk: {is: table, also: [computer desk, office desk, workstation], rarity: 0, length: [0.6, 3.2], width: [0.4, 1.8], height: [0.6, 1.25], affords: [working at, writing at]}
dressing table: {is: table, also: [makeup table], rarity: 2, length: [0.7, 1.5], width: [0.35, 0.6], height: [0.68, 1.7]}
workbench: {is: table, also: [work bench, lab bench], length: [1, 5], width: [0.5, 1.5], height: [0.75, 1.1], affords: [working at]}
pool table: {is: table, also: [billiard table, snooker table], rarity: 2, length: [1.8, 3.8], width: [0.95, 2], height: [0.74, 0.9], affords: [playing with]}
foosball table: {is: table, also: [table football, foosball, football table, table soccer], rarity: 2, length: [1.1, 1.6], width: [0.6, 1.3], height: [0.75, 1], affords: [playing with]}
ping pong table: {is: table, also: [table tennis table], rarity: 2, length: [1.8, 2.8], width: [1, 1.6], height: [0.7, 0.95], affords: [playing with]}
counter: {is: furniture, also: [kitchen counter, countertop, counter top, bar, worktop], looks: countertop, rarity: 0, length: [0.5, 7], width: [0.3, 3], height: [0.02, 1.2], elevation: [0.35, 1.15], 'on': [surface, floor], rests: supported by, holds: top, fitted: true, affords: [placing items on, preparing food]}
kitchen island: {is: counter, also: [island], length: [1, 3.2], width: [0.6, 1.4], height: [0.8, 1.1], 'on': [floor], rests: standing on, fitted: false}
reception desk: {is: counter, also: [front desk, checkout counter], rarity: 2, length: [1.2, 5], width: [0.55, 2.2], height: [0.85, 1.3], 'on': [floor], rests: standing on}
stand: {is: furniture, broad: true, length: [0.25, 2.4], width: [0.2, 0.7], height: [0.2, 1.5], holds: inside, affords: [placing items on]}
tv stand: {is: stand, also: [tv cabinet, media console, entertainment center], length: [0.7, 2.6], width: [0.3, 0.62], height: [0.3, 0.9]}
lectern: {is: stand, also: [podium], rarity: 2, length: [0.45, 1], width: [0.35, 0.75], height: [0.95, 1.35]}
easel: {is: stand, also: [flip chart], rarity: 2, length: [0.45, 1], width: [0.35, 0.9], height: [1.1, 2.1]}
music stand: {is: stand, rarity: 2, length: [0.4, 0.65], width: [0.3, 0.6], height: [0.9, 1.6]}
coat rack: {is: furniture, also: [coat stand, hat stand], length: [0.3, 1], width: [0.08, 0.65], height: [0.1, 2], 'on': [floor, wall], affords: [hanging clothes, hanging items on]}
clothes rack: {is: furniture, also: [garment rack, clothes rail], length: [0.7, 2], width: [0.35, 0.7], height: [1.2, 2], affords: [hanging clothes, hanging items on]}
drying rack: {is: furniture, also: [clothes horse, airer], looks: clothes drying rack, rarity: 2, length: [0.55, 1.9], width: [0.4, 0.75], height: [0.8, 1.7], affords: [drying, hanging items on]}
cart: {is: furniture, also: [trolley], looks: utility cart, length: [0.4, 1.3], width: [0.3, 0.8], height: [0.55, 1.2], holds: inside, affords: [transporting things, carrying things in, moving]}
shopping cart: {is: cart, also: [shopping trolley], rarity: 2, length: [0.7, 1.15], width: [0.45, 0.65], height: [0.9, 1.15]}
storage furniture: {is: furniture, also: [storage], broad: true, length: [0.3, 5], width: [0.15, 1.2], height: [0.2, 2.8], 'on': [floor, wall], holds: inside, affords: [storing in, placing items on]}
cabinet: {is: storage furniture, also: [cupboard], rarity: 0, length: [0.3, 5], width: [0.2, 0.75], height: [0.3, 2.6], ranked: true, parts: [door handle, drawer], affords: [opening, closing], states: [open, closed]}
kitchen cabinet: {is: cabinet, rarity: 0, length: [0.3, 5.5], width: [0.28, 3], height: [0.3, 2.5], fitted: true}
wall cabinet: {is: cabinet, also: [upper cabinet, overhead cabinet], length: [0.3, 4.5], width: [0.15, 0.45], height: [0.3, 1.2], elevation: [1.4, 2.3], 'on': [wall], fitted: true}
bathroom cabinet: {is: cabinet, also: [bath cabinet, vanity, bathroom vanity], length: [0.35, 2], width: [0.25, 0.62], height: [0.4, 1.9], fitted: true}
medicine cabinet: {is: cabinet, rarity: 2, length: [0.3, 1.2], width: [0.1, 0.25], height: [0.35, 0.9], elevation: [1.3, 1.85], 'on': [wall]}
filing cabinet: {is: cabinet, also: [file cabinet], rarity: 0, length: [0.35, 1.1], width: [0.35, 0.7], height: [0.5, 1.6], affords: [filing papers]}
display cabinet: {is: cabinet, also: [showcase, display case, china cabinet, hutch], length: [0.45, 2.5], width: [0.3, 0.8], height: [0.8, 2.3]}
sideboard: {is: cabinet, also: [credenza, buffet], length: [0.9, 2.4], width: [0.33, 0.58], height: [0.6, 1.1]}
locker: {is: cabinet, also: [lockers], length: [0.28, 5], width: [0.28, 0.6], height: [0.8, 2.2], fitted: true, affords: [locking things away]}
safe: {is: cabinet, looks: steel safe, rarity: 2, length: [0.28, 0.8], width: [0.25, 0.7], height: [0.2, 1.6], affords: [locking things away]}
wardrobe: {is: cabinet, also: [closet, armoire], rarity: 0, length: [0.5, 4], width: [0.4, 0.8], height: [1.4, 2.8], ranked: false, affords: [storing clothes, hanging clothes]}
dresser: {is: cabinet, also: [commode, chest of drawers, drawers], rarity: 0, length: [0.4, 2], width: [0.35, 0.62], height: [0.55, 1.5], ranked: false, affords: [storing clothes]}
drawer: {is: storage furniture, like: dresser, rarity: 2, length: [0.25, 1], width: [0.02, 0.65], height: [0.08, 0.4], 'on': [floor, wall], affords: [opening, closing], states: [open, closed]}
nightstand: {is: cabinet, also: [bedside table, night stand], rarity: 0, length: [0.25, 0.8], width: [0.25, 0.58], height: [0.25, 0.9], ranked: false}
shelf: {is: storage furniture, also: [shelves, shelving unit, shelving], rarity: 0, length: [0.3, 5], width: [0.1, 0.7], height: [0.01, 2.8], ranked: true}
bookshelf: {is: shelf, also: [bookcase, book shelf], rarity: 0, length: [0.4, 4.5], width: [0.18, 0.5], height: [0.55, 2.6], ranked: false, affords: [storing books]}
rack: {is: shelf, looks: storage rack, length: [0.3, 3], width: [0.15, 1], height: [0.2, 2.5], ranked: false}
shoe rack: {is: rack, length: [0.4, 1.3], width: [0.2, 0.4], height: [0.2, 1.3]}
magazine rack: {is: rack, also: [brochure stand], rarity: 2, length: [0.25, 1], width: [0.1, 0.45], height: [0.25, 1.8]}
wine rack: {is: rack, rarity: 2, length: [0.25, 1.2], width: [0.18, 0.45], height: [0.2, 1.9], 'on': [floor, surface, wall]}
spice rack: {is: rack, rarity: 2, length: [0.15, 0.65], width: [0.06, 0.22], height: [0.08, 0.55], 'on': [surface, wall]}
dish rack: {is: rack, also: [dish drainer], length: [0.3, 0.6], width: [0.22, 0.45], height: [0.08, 0.4], 'on': [surface], affords: [drying]}

# Appliances
appliance: {is: object, also: [kitchen appliance, machine], broad: true, 'on': [surface, floor, wall], affords: [switching on], states: ['on', 'off']}
refrigerator: {is: appliance, also: [fridge, mini fridge], rarity: 0, length: [0.45, 1.3], width: [0.42, 0.9], height: [0.48, 2.2], 'on': [floor], holds: top, flat: upright, parts: [door handle], affords: [keeping food cold, cooling, storing food, opening], states: [open, closed]}
freezer: {is: refrigerator, also: [chest freezer], rarity: 2, length: [0.5, 1.9], width: [0.5, 0.85], height: [0.8, 2], affords: [freezing]}
oven: {is: appliance, rarity: 0, length: [0.4, 1], width: [0.03, 0.72], height: [0.3, 1.2], rests: build in, flat: upright, affords: [baking, cooking, heating food]}
stove: {is: appliance, also: [hob, cooktop, cooker, stovetop, range], looks: kitchen stove, rarity: 0, length: [0.28, 1.2], width: [0.28, 0.75], height: [0.01, 1.25], elevation: [0.4, 1.05], rests: build in, holds: top, flat: level, affords: [cooking, heating food, boiling]}
microwave: {is: appliance, also: [microwave oven], rarity: 0, length: [0.3, 0.8], width: [0.28, 0.52], height: [0.18, 0.5], holds: top, flat: upright, affords: [heating food, heating, cooking]}
dishwasher: {is: appliance, length: [0.44, 0.7], width: [0.03, 0.66], height: [0.75, 0.92], elevation: [0.35, 0.55], 'on': [floor, surface], holds: top, flat: upright, affords: [washing dishes, opening]}
range hood: {is: appliance, also: [kitchen hood, extractor fan, cooker hood, extractor hood], length: [0.5, 1.25], width: [0.28, 0.65], height: [0.08, 1.15], elevation: [1.45, 2.15], 'on': [wall], hangs: attached to, affords: [ventilating]}
toaster: {is: appliance, length: [0.15, 0.5], width: [0.13, 0.35], height: [0.1, 0.3], affords: [toasting bread]}
toaster oven: {is: appliance, rarity: 2, length: [0.35, 0.56], width: [0.25, 0.45], height: [0.2, 0.38], holds: top, affords: [toasting bread, baking, heating food]}
kettle: {is: appliance, also: [electric kettle, tea kettle], length: [0.16, 0.28], width: [0.13, 0.23], height: [0.17, 0.32], affords: [boiling, boiling water, making tea]}
coffee machine: {is: appliance, also: [coffee maker, espresso machine, coffeemaker], rarity: 0, length: [0.18, 0.7], width: [0.13, 0.6], height: [0.22, 0.8], affords: [making coffee]}
blender: {is: appliance, also: [food processor, juicer], looks: kitchen blender, length: [0.14, 0.3], width: [0.12, 0.25], height: [0.28, 0.52], affords: [mixing, preparing food]}
mixer: {is: appliance, also: [stand mixer], looks: kitchen stand mixer, rarity: 2, length: [0.25, 0.42], width: [0.15, 0.3], height: [0.25, 0.45], affords: [mixing, baking]}
rice cooker: {is: appliance, also: [slow cooker, pressure cooker], rarity: 2, length: [0.22, 0.45], width: [0.2, 0.35], height: [0.18, 0.38], affords: [cooking]}
air fryer: {is: appliance, rarity: 2, length: [0.27, 0.42], width: [0.22, 0.38], height: [0.27, 0.4], affords: [cooking, heating food]}
water cooler: {is: appliance, also: [water dispenser], length: [0.28, 0.48], width: [0.26, 0.42], height: [0.45, 1.5], 'on': [floor, surface], affords: [getting water, drinking from]}
vending machine: {is: appliance, length: [0.65, 1.3], width: [0.6, 1], height: [1.5, 2], 'on': [floor], flat: upright, affords: [buying snacks and drinks]}
washing machine: {is: appliance, also: [washer], length: [0.55, 0.85], width: [0.42, 0.75], height: [0.78, 1.15], 'on': [floor, surface], holds: top, affords: [washing in, washing clothes]}
dryer: {is: appliance, also: [clothes dryer, drying machine, tumble dryer], like: washing machine, looks: tumble dryer, length: [0.55, 0.85], width: [0.5, 0.75], height: [0.78, 1.15], 'on': [floor, surface], holds: top, affords: [drying, drying clothes]}
iron: {is: appliance, looks: clothes iron, rarity: 2, length: [0.22, 0.34], width: [0.1, 0.16], height: [0.12, 0.32], affords: [ironing clothes]}
sewing machine: {is: appliance, rarity: 2, length: [0.33, 0.52], width: [0.15, 0.28], height: [0.24, 0.36], affords: [sewing]}
vacuum cleaner: {is: appliance, also: [vacuum, hoover], length: [0.22, 0.65], width: [0.18, 0.42], height: [0.2, 1.25], 'on': [floor], affords: [cleaning, cleaning the floor]}
robot vacuum: {is: vacuum cleaner, rarity: 2, length: [0.28, 0.38], width: [0.28, 0.37], height: [0.07, 0.12]}
hair dryer: {is: appliance, also: [hair drier, hairdryer], rarity: 2, length: [0.1, 0.35], width: [0.06, 0.25], height: [0.06, 0.35], affords: [drying hair]}
fan: {is: appliance, also: [electric fan], looks: electric fan, length: [0.15, 0.65], width: [0.12, 0.5], height: [0.2, 1.45], affords: [cooling down, cooling the room, ventilating]}
ceiling fan: {is: fan, length: [0.75, 1.55], width: [0.75, 1.55], height: [0.2, 0.65], elevation: [2, 3.8], 'on': [ceiling]}
air conditioner: {is: appliance, also: [air conditioning], length: [0.4, 1.3], width: [0.17, 0.65], height: [0.24, 0.95], 'on': [wall, floor, ceiling], hangs: attached to, affords: [cooling down, cooling the room]}
space heater: {is: appliance, rarity: 2, length: [0.18, 0.8], width: [0.12, 0.42], height: [0.2, 0.85], 'on': [floor, surface], affords: [heating, heating the room, warming up]}
water heater: {is: appliance, also: [boiler, hot water tank], rarity: 2, length: [0.35, 0.8], width: [0.25, 0.75], height: [0.55, 1.9], 'on': [floor, wall], hangs: attached to, affords: [heating water]}
furnace: {is: appliance, looks: gas furnace, rarity: 2, length: [0.5, 1.3], width: [0.4, 0.95], height: [0.8, 2.2], 'on': [floor], affords: [heating, heating the room]}
air purifier: {is: appliance, also: [humidifier, dehumidifier], rarity: 2, length: [0.18, 0.5], width: [0.15, 0.38], height: [0.22, 0.8], 'on': [floor, surface]}
lamp: {is: appliance, rarity: 0, length: [0.08, 1.2], width: [0.08, 0.8], height: [0.1, 2.2], 'on': [surface, floor, wall, ceiling], parts: [lampshade], affords: [lighting]}
table lamp: {is: lamp, also: [bedside lamp], rarity: 0, length: [0.12, 0.55], width: [0.1, 0.48], height: [0.1, 0.9], 'on': [surface]}
desk lamp: {is: table lamp, also: [reading lamp], length: [0.12, 0.7], width: [0.1, 0.35], height: [0.22, 0.8]}
floor lamp: {is: lamp, also: [standing lamp], rarity: 0, length: [0.22, 1.1], width: [0.2, 0.6], height: [1.1, 2.1], 'on': [floor]}
light: {is: lamp, also: [light fixture, lighting], looks: light fixture, length: [0.08, 2.5], width: [0.05, 1.2], height: [0.01, 1.2], elevation: [1.5, 5], 'on': [ceiling, wall]}
ceiling light: {is: light, also: [ceiling lamp, fluorescent light], rarity: 0, length: [0.1, 2.5], width: [0.08, 1.2], height: [0.01, 0.4], elevation: [2, 5], 'on': [ceiling], flat: level}
pendant light: {is: light, also: [pendant lamp, hanging lamp], length: [0.12, 1.3], width: [0.1, 0.7], height: [0.15, 1.3], elevation: [1.5, 3.5], 'on': [ceiling]}
chandelier: {is: light, rarity: 2, length: [0.4, 1.2], width: [0.35, 1.2], height: [0.3, 1.3], elevation: [1.7, 3.8], 'on': [ceiling]}
wall light: {is: light, also: [wall lamp, sconce], length: [0.08, 0.8], width: [0.06, 0.35], height: [0.08, 0.5], elevation: [1.3, 2.6], 'on': [wall]}

# Electronics
device: {is: object, also: [electronics, gadget, electronic device], includes: [player], broad: true, 'on': [surface, floor], affords: [switching on], states: ['on', 'off']}
screen: {is: device, also: [display], like: tv, looks: display screen, length: [0.25, 2.2], width: [0.02, 0.4], height: [0.18, 1.4], 'on': [surface, wall], flat: upright, affords: [watching]}
tv: {is: screen, also: [television, tvmonitor, telly], looks: television, rarity: 0, length: [0.25, 2.2], width: [0.03, 0.55], height: [0.18, 1.4]}
monitor: {is: screen, also: [computer monitor, computer screen], looks: computer monitor, rarity: 0, length: [0.25, 0.9], width: [0.04, 0.45], height: [0.18, 0.65]}
laptop: {is: device, also: [notebook computer, laptop computer, macbook], rarity: 0, length: [0.2, 0.55], width: [0.18, 0.4], height: [0.01, 0.35], backed: true, affords: [working on, typing on, browsing the internet, carrying]}
computer: {is: device, also: [pc, desktop computer, computer tower], looks: desktop computer tower, rarity: 0, length: [0.17, 0.6], width: [0.09, 0.45], height: [0.04, 0.6], affords: [working on, browsing the internet]}
tablet: {is: device, also: [ipad], looks: tablet computer, length: [0.18, 0.32], width: [0.01, 0.24], height: [0.005, 0.25], rests: lying on, flat: level, affords: [browsing the internet, reading]}
keyboard: {is: device, also: [computer keyboard], looks: computer keyboard, rarity: 0, length: [0.22, 0.65], width: [0.1, 0.25], height: [0.01, 0.1], flat: level, affords: [typing on]}
mouse: {is: device, also: [computer mouse], looks: computer mouse, rarity: 0, length: [0.04, 0.16], width: [0.04, 0.09], height: [0.02, 0.07], flat: level, affords: [clicking, pointing]}
printer: {is: device, rarity: 0, length: [0.32, 0.8], width: [0.25, 0.65], height: [0.12, 0.65], holds: top, affords: [printing]}
photocopier: {is: printer, also: [copier, copy machine], length: [0.55, 1.5], width: [0.5, 0.85], height: [0.85, 1.35], 'on': [floor], affords: [copying, scanning]}
3d printer: {is: device, rarity: 2, length: [0.3, 0.7], width: [0.3, 0.6], height: [0.35, 0.8], affords: [making parts]}
scanner: {is: device, looks: document scanner, rarity: 2, length: [0.28, 0.55], width: [0.15, 0.42], height: [0.04, 0.3], affords: [scanning]}
shredder: {is: device, also: [paper shredder], looks: paper shredder, rarity: 2, length: [0.28, 0.5], width: [0.16, 0.42], height: [0.3, 0.8], 'on': [floor], affords: [destroying papers]}
projector: {is: device, length: [0.2, 0.5], width: [0.15, 0.42], height: [0.06, 0.25], 'on': [surface, ceiling, wall], hangs: attached to, affords: [presenting]}
speaker: {is: device, also: [loudspeaker, speakers], looks: loudspeaker, length: [0.07, 0.5], width: [0.06, 0.42], height: [0.08, 1.2], 'on': [surface, floor, wall], affords: [playing music, listening to]}
soundbar: {is: speaker, rarity: 2, length: [0.5, 1.3], width: [0.06, 0.15], height: [0.05, 0.12]}
stereo: {is: device, also: [amplifier, hi-fi, hifi, boombox], looks: stereo system, rarity: 2, length: [0.2, 0.65], width: [0.18, 0.42], height: [0.07, 0.45], holds: top, affords: [playing music, listening to]}
radio: {is: device, rarity: 2, length: [0.12, 0.42], width: [0.06, 0.22], height: [0.08, 0.28], affords: [playing music, listening to]}
record player: {is: device, also: [turntable], rarity: 2, length: [0.35, 0.5], width: [0.3, 0.42], height: [0.08, 0.4], affords: [playing music]}
dvd player: {is: device, also: [set top box, cable box, vcr], rarity: 2, length: [0.18, 0.45], width: [0.14, 0.35], height: [0.03, 0.12], holds: top, affords: [playing films]}
game console: {is: device, also: [video game console], rarity: 2, length: [0.18, 0.42], width: [0.06, 0.32], height: [0.04, 0.42], affords: [playing games]}
game controller: {is: device, also: [gamepad, joystick], rarity: 2, length: [0.12, 0.2], width: [0.08, 0.16], height: [0.04, 0.2], rests: lying on, affords: [playing games]}
remote: {is: device, also: [remote control], looks: remote control, length: [0.08, 0.3], width: [0.03, 0.07], height: [0.01, 0.07], rests: lying on, flat: level, affords: [controlling the tv, changing the channel]}
telephone: {is: device, also: [phone, desk phone, landline], rarity: 0, length: [0.06, 0.28], width: [0.04, 0.24], height: [0.005, 0.22], flat: level, affords: [calling]}
cell phone: {is: telephone, also: [mobile phone, smartphone, cellphone, iphone], length: [0.1, 0.18], width: [0.05, 0.09], height: [0.005, 0.16], affords: [taking pictures]}
headphones: {is: device, also: [headset, earphones], length: [0.12, 0.24], width: [0.06, 0.21], height: [0.04, 0.24], rests: lying on, affords: [listening to, playing music, wearing]}
microphone: {is: device, also: [mic], rarity: 2, length: [0.04, 0.4], width: [0.03, 0.2], height: [0.04, 0.45], affords: [recording sound]}
camera: {is: device, rarity: 2, length: [0.08, 0.25], width: [0.05, 0.17], height: [0.05, 0.17], affords: [taking pictures]}
webcam: {is: camera, rarity: 2, length: [0.04, 0.3], width: [0.03, 0.09], height: [0.03, 0.1]}
security camera: {is: camera, also: [cctv camera], rarity: 2, length: [0.08, 0.35], width: [0.07, 0.17], height: [0.07, 0.22], elevation: [2, 4.5], 'on': [ceiling, wall], hangs: attached to}
router: {is: device, also: [modem, access point], looks: wifi router, length: [0.12, 0.35], width: [0.04, 0.25], height: [0.03, 0.26], 'on': [surface, wall, ceiling], affords: [connecting to the internet]}
server rack: {is: device, also: [server], rarity: 2, length: [0.55, 1.25], width: [0.5, 0.85], height: [0.6, 2.25], 'on': [floor]}
power strip: {is: device, also: [extension cord], length: [0.18, 0.55], width: [0.04, 0.13], height: [0.03, 0.08], 'on': [floor, surface, wall], rests: lying on, affords: [charging, plugging in]}
charger: {is: device, also: [power adapter, power supply], length: [0.04, 0.2], width: [0.03, 0.1], height: [0.02, 0.08], rests: lying on, affords: [charging]}
calculator: {is: device, rarity: 2, length: [0.1, 0.22], width: [0.07, 0.16], height: [0.01, 0.05], rests: lying on, flat: level, affords: [calculating]}
cash register: {is: device, also: [till], rarity: 2, length: [0.28, 0.5], width: [0.25, 0.48], height: [0.15, 0.55], affords: [paying at]}
atm: {is: device, also: [cash machine], rarity: 2, length: [0.45, 1], width: [0.45, 1], height: [1.25, 1.9], 'on': [floor, wall], affords: [getting cash]}
arcade machine: {is: device, also: [pinball machine], rarity: 2, length: [0.6, 1.5], width: [0.55, 0.9], height: [1.4, 2.05], 'on': [floor], affords: [playing games]}
flashlight: {is: device, also: [torch], rarity: 2, length: [0.1, 0.32], width: [0.02, 0.09], height: [0.02, 0.2], rests: lying on, affords: [lighting]}
robot: {is: device, rarity: 2, length: [0.25, 1.2], width: [0.2, 0.8], height: [0.15, 1.8], 'on': [floor, surface]}
robot arm: {is: robot, rarity: 2, length: [0.2, 1.3], width: [0.12, 0.6], height: [0.3, 1.5], 'on': [surface, floor]}

# Equipment
equipment: {is: object, broad: true, 'on': [floor, surface, wall]}
fire extinguisher: {is: equipment, also: [extinguisher], length: [0.1, 0.3], width: [0.09, 0.24], height: [0.3, 0.75], 'on': [wall, floor], affords: [putting out a fire]}
fire hose: {is: equipment, also: [hose reel], rarity: 2, length: [0.45, 0.9], width: [0.12, 0.32], height: [0.45, 1], 'on': [wall], affords: [putting out a fire]}
first aid kit: {is: equipment, rarity: 2, length: [0.15, 0.5], width: [0.06, 0.28], height: [0.06, 0.5], 'on': [wall, surface], affords: [treating an injury]}
defibrillator: {is: equipment, also: [aed], rarity: 2, length: [0.25, 0.48], width: [0.12, 0.26], height: [0.25, 0.55], 'on': [wall], affords: [treating an injury]}
ladder: {is: equipment, also: [stepladder, step ladder], length: [0.38, 1.4], width: [0.06, 0.75], height: [0.8, 3], 'on': [floor], affords: [climbing, reaching high places]}
ironing board: {is: equipment, rarity: 2, length: [0.35, 1.55], width: [0.06, 0.5], height: [0.7, 1.6], 'on': [floor], holds: top, affords: [ironing clothes]}
projector screen: {is: equipment, also: [projection screen], length: [1.3, 4.5], width: [0.02, 0.5], height: [1, 3], 'on': [wall, ceiling, floor], flat: upright, affords: [presenting]}
tripod: {is: equipment, rarity: 2, length: [0.15, 1], width: [0.1, 0.95], height: [0.25, 1.8]}
scale: {is: equipment, also: [scales, weighing scale, bathroom scale], looks: weighing scale, rarity: 2, length: [0.14, 0.42], width: [0.12, 0.38], height: [0.02, 0.2], flat: level, affords: [weighing]}
microscope: {is: equipment, rarity: 2, length: [0.18, 0.48], width: [0.14, 0.32], height: [0.28, 0.58], 'on': [surface], affords: [magnifying]}
oscilloscope: {is: equipment, rarity: 2, length: [0.25, 0.48], width: [0.11, 0.42], height: [0.13, 0.26], 'on': [surface], affords: [measuring]}
centrifuge: {is: equipment, rarity: 2, length: [0.22, 0.7], width: [0.2, 0.65], height: [0.15, 0.45], 'on': [surface]}
fume hood: {is: equipment, rarity: 2, length: [0.9, 2.45], width: [0.65, 1], height: [1.2, 2.6], 'on': [floor, surface], holds: inside, affords: [ventilating]}
gas cylinder: {is: equipment, also: [gas bottle, propane tank], rarity: 2, length: [0.14, 0.38], width: [0.14, 0.38], height: [0.4, 1.6], 'on': [floor]}
drill press: {is: equipment, rarity: 2, length: [0.35, 0.75], width: [0.25, 0.55], height: [0.6, 1.8], affords: [drilling]}
lathe: {is: equipment, rarity: 2, length: [0.7, 2.6], width: [0.3, 1], height: [0.35, 1.5], affords: [making parts]}
table saw: {is: equipment, rarity: 2, length: [0.6, 1.8], width: [0.55, 1.3], height: [0.35, 1.15], affords: [cutting]}
vise: {is: equipment, also: [vice], looks: bench vise, rarity: 2, length: [0.18, 0.48], width: [0.1, 0.24], height: [0.1, 0.26], 'on': [surface], affords: [clamping]}
air compressor: {is: equipment, also: [compressor], rarity: 2, length: [0.4, 1.2], width: [0.28, 0.6], height: [0.35, 1.5], 'on': [floor]}
pallet: {is: equipment, looks: wooden pallet, rarity: 2, length: [0.8, 1.25], width: [0.6, 1.2], height: [0.1, 0.18], 'on': [floor], holds: top}
hand truck: {is: equipment, also: [dolly, pallet jack], rarity: 2, length: [0.4, 1.6], width: [0.35, 0.7], height: [0.95, 1.4], 'on': [floor], affords: [transporting things]}
traffic cone: {is: equipment, also: [cone], rarity: 2, length: [0.2, 0.42], width: [0.2, 0.42], height: [0.3, 0.95], 'on': [floor]}
wet floor sign: {is: equipment, rarity: 2, length: [0.25, 0.42], width: [0.05, 0.4], height: [0.55, 0.95], 'on': [floor]}
exercise machine: {is: equipment, also: [gym equipment], rarity: 2, length: [0.8, 2.5], width: [0.45, 1.6], height: [0.45, 2.3], 'on': [floor], affords: [exercising]}
treadmill: {is: exercise machine, rarity: 2, length: [1.4, 2.2], width: [0.65, 1], height: [1.05, 1.65], affords: [running on]}
exercise bike: {is: exercise machine, rarity: 2, length: [0.85, 1.5], width: [0.45, 0.68], height: [1, 1.5]}
wheelchair: {is: equipment, rarity: 2, length: [0.8, 1.2], width: [0.55, 0.75], height: [0.82, 1.1], 'on': [floor], holds: seat, backed: true, affords: [sitting on]}
stroller: {is: equipment, also: [pram, pushchair], rarity: 2, length: [0.7, 1.15], width: [0.45, 0.7], height: [0.9, 1.15], 'on': [floor]}
musical instrument: {is: equipment, also: [instrument], rarity: 2, length: [0.25, 2.5], width: [0.08, 1.7], height: [0.08, 1.9], affords: [making music]}
piano: {is: musical instrument, length: [1.25, 2.5], width: [0.35, 1.6], height: [0.75, 1.4], 'on': [floor], holds: top}
electric piano: {is: piano, also: [synthesizer, musical keyboard], rarity: 2, length: [0.6, 1.45], width: [0.2, 0.5], height: [0.06, 1], 'on': [floor, surface]}
guitar: {is: musical instrument, length: [0.3, 1.1], width: [0.08, 0.42], height: [0.08, 1.15]}
drum: {is: musical instrument, also: [drums, drum kit], rarity: 2, length: [0.25, 2], width: [0.25, 1.6], height: [0.15, 1.3], 'on': [surface, floor]}

# Decoration
decoration: {is: object, also: [decor], broad: true, 'on': [surface, wall, floor], affords: [looking at]}
picture: {is: decoration, also: [frame, picture frame, artwork, art, wall art], looks: framed picture, rarity: 0, length: [0.1, 2], width: [0.002, 0.15], height: [0.1, 1.6], 'on': [wall, surface], flat: upright, ranked: true}
painting: {is: picture, length: [0.25, 2.2], width: [0.01, 0.1], height: [0.22, 1.7], elevation: [1.1, 2.1]}
poster: {is: picture, rarity: 0, length: [0.28, 1.6], width: [0.001, 0.04], height: [0.28, 1.8], elevation: [1, 2.2], 'on': [wall], affords: [informing, reading]}
photo: {is: picture, also: [photograph, photo frame], looks: framed photograph, length: [0.08, 0.5], width: [0.001, 0.14], height: [0.08, 0.5], 'on': [surface, wall]}
map: {is: picture, looks: wall map, rarity: 2, length: [0.4, 2.2], width: [0.001, 0.05], height: [0.3, 1.6], 'on': [wall]}
certificate: {is: picture, also: [diploma], rarity: 2, length: [0.2, 0.55], width: [0.002, 0.05], height: [0.2, 0.55]}
calendar: {is: decoration, length: [0.14, 0.6], width: [0.002, 0.12], height: [0.12, 0.75], 'on': [wall, surface], flat: upright, affords: [checking the date]}
mirror: {is: decoration, rarity: 0, length: [0.15, 2.8], width: [0.005, 0.3], height: [0.18, 2.2], 'on': [wall, surface, floor], hangs: attached to, flat: upright, reflects: true, affords: [seeing oneself]}
clock: {is: decoration, also: [wall clock], rarity: 0, length: [0.08, 0.7], width: [0.03, 0.35], height: [0.06, 2.2], 'on': [wall, surface, floor], hangs: attached to, affords: [telling the time]}
alarm clock: {is: clock, length: [0.07, 0.22], width: [0.04, 0.14], height: [0.05, 0.18], 'on': [surface], affords: [waking up]}
vase: {is: decoration, rarity: 0, length: [0.05, 0.6], width: [0.05, 0.45], height: [0.08, 1.1], 'on': [surface, floor], affords: [holding flowers]}
plant: {is: decoration, also: [potted plant, pottedplant, house plant, houseplant, pot plant], includes: [grass, tree], looks: potted plant, rarity: 0, length: [0.1, 2.4], width: [0.08, 1.8], height: [0.12, 3.2], 'on': [surface, floor, wall], parts: [vase, bowl, pot, plant], affords: [watering]}
flowers: {is: plant, also: [flower, bouquet, orchid], length: [0.1, 0.75], width: [0.08, 0.65], height: [0.15, 1]}
cactus: {is: plant, also: [succulent], rarity: 2, length: [0.05, 0.5], width: [0.05, 0.45], height: [0.06, 1.5]}
christmas tree: {is: plant, rarity: 2, length: [0.45, 1.6], width: [0.45, 1.6], height: [0.8, 2.6], 'on': [floor, surface]}
candle: {is: decoration, also: [candlestick, candle holder], length: [0.03, 0.3], width: [0.03, 0.16], height: [0.04, 0.5], affords: [lighting]}
sculpture: {is: decoration, also: [statue], rarity: 2, length: [0.1, 1], width: [0.08, 0.8], height: [0.18, 2.2], 'on': [surface, floor]}
figurine: {is: sculpture, also: [ornament, statuette], length: [0.03, 0.28], width: [0.03, 0.2], height: [0.05, 0.4], 'on': [surface]}
trophy: {is: decoration, rarity: 2, length: [0.07, 0.28], width: [0.06, 0.22], height: [0.14, 0.65], 'on': [surface]}
globe: {is: decoration, rarity: 2, length: [0.18, 0.48], width: [0.18, 0.45], height: [0.24, 0.6], 'on': [surface, floor]}
flag: {is: decoration, rarity: 2, length: [0.25, 2], width: [0.002, 0.5], height: [0.2, 2.5], 'on': [wall, floor, surface], flat: upright}
banner: {is: decoration, rarity: 2, length: [0.5, 4], width: [0.002, 0.4], height: [0.3, 2.3], 'on': [wall, floor, ceiling], flat: upright, affords: [informing, reading]}
tapestry: {is: decoration, also: [wall hanging], rarity: 2, length: [0.45, 2.6], width: [0.003, 0.06], height: [0.5, 2.4], 'on': [wall], flat: upright}
wreath: {is: decoration, rarity: 2, length: [0.28, 0.75], width: [0.05, 0.18], height: [0.28, 0.75], 'on': [wall]}
balloon: {is: decoration, rarity: 2, length: [0.18, 0.5], width: [0.18, 0.45], height: [0.2, 0.6]}
string lights: {is: decoration, also: [fairy lights, garland], rarity: 2, length: [0.5, 6], width: [0.01, 0.3], height: [0.03, 2], 'on': [wall, ceiling], affords: [lighting]}
aquarium: {is: decoration, also: [fish tank], rarity: 2, length: [0.28, 1.8], width: [0.18, 0.62], height: [0.2, 0.75], 'on': [surface, floor]}
lampshade: {is: decoration, also: [lamp shade], rarity: 2, length: [0.14, 0.6], width: [0.14, 0.6], height: [0.12, 0.45], 'on': [surface, ceiling]}
mannequin: {is: decoration, rarity: 2, length: [0.35, 0.7], width: [0.22, 0.55], height: [0.7, 1.95], 'on': [floor, surface]}
magnet: {is: decoration, also: [fridge magnet], rarity: 2, length: [0.02, 0.1], width: [0.002, 0.03], height: [0.02, 0.1], flat: upright}

# Textiles
textile: {is: object, also: [fabric], broad: true, 'on': [surface, floor, wall], rests: lying on}
pillow: {is: textile, also: [cushion, throw pillow], rarity: 0, length: [0.2, 1], width: [0.1, 0.7], height: [0.03, 0.8], ranked: true, affords: [leaning on, resting the head on]}
blanket: {is: textile, also: [throw, quilt, duvet, comforter, bedspread, bedding, bed sheet], rarity: 0, length: [0.3, 2.5], width: [0.22, 2.3], height: [0.02, 0.75], affords: [covering, keeping warm, folding]}
towel: {is: textile, also: [hand towel, bath towel, dish towel, tea towel], rarity: 0, length: [0.15, 1.4], width: [0.02, 0.7], height: [0.01, 1.3], affords: [drying, drying hands, wiping, folding]}
cloth: {is: textile, also: [rag, washcloth], like: clothes, looks: cleaning cloth, rarity: 2, length: [0.1, 0.8], width: [0.03, 0.6], height: [0.005, 0.5], affords: [wiping, cleaning]}
tablecloth: {is: textile, also: [table cloth], rarity: 2, length: [0.7, 3.2], width: [0.6, 1.7], height: [0.002, 0.7], flat: level, affords: [covering]}
placemat: {is: textile, also: [place mat], rarity: 2, length: [0.28, 0.5], width: [0.22, 0.38], height: [0.001, 0.02], flat: level}
oven mitt: {is: textile, also: [oven glove, pot holder], rarity: 2, length: [0.15, 0.38], width: [0.02, 0.2], height: [0.01, 0.38]}
clothes: {is: textile, also: [clothing, laundry, garment], rarity: 0, length: [0.15, 1.8], width: [0.04, 0.9], height: [0.02, 1.7], affords: [wearing, folding]}
jacket: {is: clothes, also: [coat], rarity: 0, length: [0.3, 0.95], width: [0.06, 0.65], height: [0.04, 1.3], affords: [keeping warm]}
shirt: {is: clothes, also: [t-shirt, blouse], length: [0.22, 0.85], width: [0.02, 0.6], height: [0.01, 0.9]}
sweater: {is: clothes, also: [hoodie, jumper, sweatshirt], length: [0.25, 0.85], width: [0.04, 0.6], height: [0.03, 0.9], affords: [keeping warm]}
trousers: {is: clothes, also: [pants, jeans, shorts], length: [0.25, 1.1], width: [0.03, 0.5], height: [0.02, 1.15]}
dress: {is: clothes, also: [skirt], rarity: 2, length: [0.28, 1.2], width: [0.03, 0.6], height: [0.02, 1.6]}
bathrobe: {is: clothes, also: [robe, dressing gown], rarity: 2, length: [0.3, 0.8], width: [0.06, 0.45], height: [0.05, 1.5], 'on': [wall, surface]}
apron: {is: clothes, rarity: 2, length: [0.25, 0.75], width: [0.02, 0.4], height: [0.02, 1.05], 'on': [wall, surface]}
hat: {is: clothes, also: [cap], length: [0.17, 0.42], width: [0.14, 0.4], height: [0.06, 0.22]}
scarf: {is: clothes, rarity: 2, length: [0.12, 1.2], width: [0.03, 0.4], height: [0.02, 1.2], affords: [keeping warm]}
tie: {is: clothes, also: [necktie], looks: necktie, rarity: 2, length: [0.05, 0.8], width: [0.01, 0.15], height: [0.005, 0.9]}
gloves: {is: clothes, also: [glove], rarity: 2, length: [0.12, 0.32], width: [0.07, 0.22], height: [0.01, 0.1], affords: [keeping warm]}
socks: {is: clothes, also: [sock], rarity: 2, length: [0.08, 0.35], width: [0.05, 0.2], height: [0.01, 0.1]}
carpet: {is: textile, length: [0.4, 8], width: [0.35, 6], height: [0.002, 0.06], elevation: [0, 0.08], 'on': [floor], flat: level, affords: [walking on]}
rug: {is: carpet, also: [area rug], rarity: 0, length: [0.7, 4.2], width: [0.5, 3.2], height: [0.003, 0.06]}
mat: {is: carpet, also: [floor mat], looks: floor mat, length: [0.4, 2], width: [0.3, 1.25], height: [0.002, 0.06]}
doormat: {is: mat, also: [door mat], length: [0.5, 1.8], width: [0.33, 1.2], height: [0.003, 0.04], affords: [wiping shoes]}
bath mat: {is: mat, also: [bathmat], length: [0.48, 1.25], width: [0.35, 0.75], height: [0.005, 0.05]}
yoga mat: {is: mat, also: [exercise mat], rarity: 2, length: [0.55, 2], width: [0.1, 0.85], height: [0.003, 0.65], affords: [exercising]}
curtain: {is: textile, also: [curtains, drapes], rarity: 0, length: [0.2, 5], width: [0.03, 0.35], height: [0.7, 3.2], elevation: [0.9, 2.2], 'on': [wall, ceiling], flat: upright, parts: [curtain rod], affords: [opening, closing, blocking the light], states: [open, closed]}
shower curtain: {is: curtain, length: [0.2, 2], width: [0.03, 0.4], height: [1.6, 2.15]}
window blind: {is: textile, also: [blind, blinds, window blinds, venetian blinds, roller blind, window shade, shutters], like: curtain, looks: window blinds, rarity: 0, length: [0.4, 4], width: [0.01, 0.15], height: [0.15, 2.8], elevation: [1, 2.6], 'on': [wall, ceiling], flat: upright, affords: [opening, closing, blocking the light], states: [open, closed]}

# Containers
container: {is: object, broad: true, affords: [storing in, carrying], states: [full, empty]}
box: {is: container, also: [pack, package, carton], rarity: 0, length: [0.05, 1.3], width: [0.04, 0.8], height: [0.02, 1.2], holds: top, ranked: true}
cardboard box: {is: box, also: [parcel], rarity: 0, length: [0.15, 1.1], width: [0.1, 0.75], height: [0.06, 0.9]}
crate: {is: box, length: [0.28, 1.1], width: [0.22, 0.8], height: [0.14, 0.75]}
storage box: {is: box, also: [storage bin, plastic box, plastic bin, tote], looks: plastic storage box, length: [0.2, 0.9], width: [0.14, 0.6], height: [0.09, 0.55]}
tissue box: {is: box, also: [tissues, box of tissues, tissue, kleenex], length: [0.11, 0.27], width: [0.09, 0.15], height: [0.05, 0.16], 'on': [surface], affords: [wiping, blowing the nose]}
toolbox: {is: box, also: [tool box, tool chest], length: [0.28, 1.1], width: [0.14, 0.55], height: [0.12, 1.1], affords: [repairing]}
chest: {is: box, also: [trunk, toy box], looks: storage chest, rarity: 2, length: [0.55, 1.4], width: [0.33, 0.65], height: [0.3, 0.7], 'on': [floor]}
cooler: {is: box, also: [cool box], looks: picnic cooler, rarity: 2, length: [0.28, 0.85], width: [0.2, 0.48], height: [0.22, 0.5], 'on': [floor, surface], affords: [keeping food cold]}
bread box: {is: box, also: [bread bin], rarity: 2, length: [0.28, 0.48], width: [0.17, 0.32], height: [0.14, 0.28], 'on': [surface], affords: [storing food]}
lunch box: {is: box, also: [food container, tupperware], rarity: 2, length: [0.11, 0.32], width: [0.08, 0.24], height: [0.04, 0.18], 'on': [surface], affords: [storing food]}
organizer: {is: box, also: [desk organizer, paper tray, letter tray], looks: desk organizer, length: [0.12, 0.45], width: [0.08, 0.36], height: [0.05, 0.4], 'on': [surface], affords: [filing papers]}
pen holder: {is: container, also: [pencil holder, pen cup, pencil cup], length: [0.06, 0.16], width: [0.06, 0.13], height: [0.08, 0.24], 'on': [surface]}
basket: {is: container, rarity: 0, length: [0.15, 0.75], width: [0.12, 0.55], height: [0.07, 0.7], holds: inside, affords: [carrying things in]}
laundry basket: {is: basket, also: [laundry hamper, hamper], length: [0.33, 0.75], width: [0.28, 0.55], height: [0.24, 0.8], 'on': [floor, surface], affords: [holding dirty clothes]}
bucket: {is: container, also: [pail], length: [0.18, 0.48], width: [0.18, 0.42], height: [0.17, 0.48], 'on': [floor, surface], holds: inside, affords: [cleaning, carrying water]}
barrel: {is: container, also: [keg], rarity: 2, length: [0.35, 0.68], width: [0.35, 0.68], height: [0.48, 1], 'on': [floor], holds: top}
trash can: {is: container, also: [trashcan, bin, garbage bin, garbage can, wastebasket, waste bin, dustbin, rubbish bin, trash bin, waste basket], rarity: 0, length: [0.15, 0.8], width: [0.15, 0.7], height: [0.2, 1.2], 'on': [floor, surface], affords: [throwing away rubbish, throwing away in]}
recycling bin: {is: trash can, also: [recycle bin], length: [0.25, 1.1], width: [0.2, 0.75], height: [0.28, 1.25], affords: [recycling]}
bag: {is: container, rarity: 0, length: [0.15, 0.8], width: [0.05, 0.55], height: [0.06, 0.8], rests: lying on, ranked: true, affords: [carrying things in]}
backpack: {is: bag, also: [knapsack, rucksack, school bag], rarity: 0, length: [0.25, 0.6], width: [0.14, 0.45], height: [0.14, 0.62], affords: [wearing]}
handbag: {is: bag, also: [purse], length: [0.18, 0.48], width: [0.07, 0.3], height: [0.1, 0.42]}
shopping bag: {is: bag, also: [tote bag, paper bag], length: [0.2, 0.58], width: [0.06, 0.4], height: [0.15, 0.6]}
plastic bag: {is: bag, length: [0.15, 0.6], width: [0.08, 0.45], height: [0.06, 0.6]}
trash bag: {is: bag, also: [garbage bag, bin bag], rarity: 2, length: [0.3, 0.85], width: [0.25, 0.7], height: [0.28, 0.95], 'on': [floor, surface]}
duffel bag: {is: bag, also: [gym bag, sports bag], rarity: 2, length: [0.4, 0.9], width: [0.22, 0.45], height: [0.2, 0.42], affords: [travelling]}
briefcase: {is: bag, also: [laptop bag], rarity: 2, length: [0.34, 0.5], width: [0.06, 0.38], height: [0.06, 0.4]}
suitcase: {is: container, also: [luggage], length: [0.3, 0.95], width: [0.18, 0.6], height: [0.12, 1.1], 'on': [floor, surface], affords: [travelling, packing, carrying things in]}
pot: {is: container, length: [0.1, 0.6], width: [0.1, 0.55], height: [0.06, 0.55], holds: inside}
cooking pot: {is: pot, also: [saucepan, stockpot], length: [0.15, 0.48], width: [0.14, 0.34], height: [0.08, 0.32], affords: [cooking, boiling]}
plant pot: {is: pot, also: [flower pot, flowerpot, planter], length: [0.08, 1], width: [0.08, 0.6], height: [0.07, 0.8], affords: [holding flowers]}
pan: {is: container, also: [frying pan, skillet, wok], like: pot, looks: frying pan, length: [0.22, 0.58], width: [0.18, 0.38], height: [0.03, 0.16], holds: inside, affords: [cooking, frying]}
jar: {is: container, also: [canister], length: [0.05, 0.2], width: [0.05, 0.2], height: [0.06, 0.32], affords: [storing food]}
can: {is: container, also: [tin, tin can, soda can], looks: drink can, length: [0.05, 0.12], width: [0.05, 0.12], height: [0.04, 0.19], affords: [drinking from]}
paint can: {is: container, also: [paint], rarity: 2, length: [0.1, 0.32], width: [0.1, 0.32], height: [0.1, 0.4], affords: [painting]}
watering can: {is: container, rarity: 2, length: [0.25, 0.62], width: [0.11, 0.26], height: [0.16, 0.42], affords: [watering plants]}
tray: {is: container, looks: serving tray, length: [0.22, 0.62], width: [0.15, 0.45], height: [0.01, 0.09], holds: top, flat: level}
soap dish: {is: container, like: plate, rarity: 2, length: [0.08, 0.16], width: [0.06, 0.12], height: [0.01, 0.06], flat: level}
umbrella stand: {is: container, rarity: 2, length: [0.18, 0.4], width: [0.18, 0.32], height: [0.4, 0.7], 'on': [floor]}
litter box: {is: container, rarity: 2, length: [0.42, 0.68], width: [0.32, 0.52], height: [0.1, 0.48], 'on': [floor]}
cage: {is: container, also: [birdcage], looks: pet cage, rarity: 2, length: [0.32, 1.25], width: [0.28, 0.8], height: [0.3, 1.6]}
beaker: {is: container, also: [flask, test tube], looks: laboratory glassware, rarity: 2, length: [0.02, 0.18], width: [0.02, 0.18], height: [0.05, 0.3], 'on': [surface], affords: [measuring]}
tableware: {is: container, also: [dishes, crockery, dish], broad: true, 'on': [surface, floor]}
bottle: {is: tableware, rarity: 0, length: [0.03, 0.35], width: [0.03, 0.16], height: [0.05, 0.45], affords: [pouring from, drinking from]}
water bottle: {is: bottle, also: [thermos], length: [0.06, 0.28], width: [0.05, 0.12], height: [0.07, 0.34]}
wine bottle: {is: bottle, length: [0.07, 0.32], width: [0.07, 0.11], height: [0.08, 0.36]}
spray bottle: {is: container, also: [cleaning spray, spray can], like: bottle, length: [0.05, 0.15], width: [0.04, 0.11], height: [0.14, 0.32], affords: [cleaning, spraying]}
detergent: {is: container, also: [laundry detergent, dish soap, cleaning product, cleanser, washing powder], like: bottle, looks: bottle of detergent, length: [0.06, 0.28], width: [0.04, 0.18], height: [0.15, 0.38], affords: [cleaning, washing clothes, washing dishes]}
shampoo: {is: container, also: [lotion, shower gel, conditioner], like: bottle, looks: shampoo bottle, length: [0.04, 0.11], width: [0.03, 0.09], height: [0.11, 0.27], affords: [washing hair]}
cup: {is: tableware, also: [teacup], rarity: 0, length: [0.04, 0.18], width: [0.04, 0.13], height: [0.04, 0.22], affords: [drinking from]}
mug: {is: cup, also: [coffee mug, coffee cup], rarity: 0, length: [0.08, 0.16], width: [0.07, 0.11], height: [0.07, 0.15]}
paper cup: {is: cup, also: [plastic cup, disposable cup], length: [0.06, 0.1], width: [0.06, 0.1], height: [0.07, 0.18]}
glass: {is: cup, also: [drinking glass, tumbler], looks: drinking glass, length: [0.05, 0.1], width: [0.05, 0.1], height: [0.06, 0.19]}
wine glass: {is: glass, also: [wineglass], length: [0.05, 0.12], width: [0.05, 0.12], height: [0.08, 0.28]}
jug: {is: tableware, also: [pitcher, carafe], length: [0.11, 0.27], width: [0.09, 0.19], height: [0.14, 0.34], affords: [pouring from]}
teapot: {is: tableware, also: [coffee pot, tea pot], length: [0.15, 0.29], width: [0.1, 0.19], height: [0.1, 0.26], affords: [pouring from, making tea]}
bowl: {is: tableware, also: [fruit bowl], rarity: 0, length: [0.08, 0.55], width: [0.08, 0.42], height: [0.02, 0.28], holds: inside, affords: [eating from]}
plate: {is: tableware, also: [fruit plate, saucer, platter], rarity: 0, length: [0.12, 0.42], width: [0.12, 0.34], height: [0.01, 0.12], flat: level, affords: [eating from]}
salt shaker: {is: tableware, also: [pepper mill, salt, pepper shaker], rarity: 2, length: [0.03, 0.08], width: [0.03, 0.08], height: [0.06, 0.28], affords: [seasoning]}

# Loose things
item: {is: object, also: [clutter, stuff], includes: [garbage, trash, rubbish], broad: true, rests: lying on, affords: [carrying]}
book: {is: item, also: [books, pile of books, textbook, novel], rarity: 0, length: [0.1, 0.9], width: [0.02, 0.35], height: [0.01, 0.45], flat: level, affords: [reading], states: [open, closed]}
notebook: {is: book, also: [notepad, diary], looks: paper notebook, length: [0.12, 0.42], width: [0.08, 0.3], height: [0.004, 0.05], affords: [writing on]}
magazine: {is: book, also: [brochure, leaflet], length: [0.18, 0.44], width: [0.1, 0.32], height: [0.002, 0.3]}
paper: {is: item, also: [papers, pile of papers, document, sheet of paper, paperwork], includes: [menu], looks: sheet of paper, rarity: 0, length: [0.1, 0.65], width: [0.001, 0.45], height: [0, 0.32], flat: level, affords: [reading, writing on]}
newspaper: {is: paper, length: [0.26, 0.62], width: [0.18, 0.45], height: [0.003, 0.12]}
envelope: {is: paper, also: [mail, letter], rarity: 2, length: [0.14, 0.36], width: [0.09, 0.26], height: [0.001, 0.05]}
sticky note: {is: paper, also: [post-it, post-it note, note], length: [0.04, 0.14], width: [0.001, 0.1], height: [0, 0.1], 'on': [surface, wall]}
folder: {is: item, also: [file folder, file], like: paper, looks: paper folder, length: [0.28, 0.38], width: [0.01, 0.3], height: [0.003, 0.33], flat: level, affords: [filing papers]}
binder: {is: folder, also: [ring binder, binders], looks: ring binder, length: [0.25, 0.9], width: [0.04, 0.33], height: [0.04, 0.34]}
clipboard: {is: item, rarity: 2, length: [0.28, 0.38], width: [0.01, 0.26], height: [0.005, 0.36], flat: level, affords: [writing on]}
napkin: {is: item, also: [napkins, serviette], like: paper, rarity: 2, length: [0.09, 0.42], width: [0.08, 0.25], height: [0.001, 0.14], flat: level, affords: [wiping]}
toilet paper: {is: item, also: [toilet roll], rarity: 0, length: [0.09, 0.35], width: [0.09, 0.25], height: [0.09, 0.35], rests: standing on, affords: [wiping]}
paper towel: {is: item, also: [kitchen roll, paper towels], like: toilet paper, looks: roll of paper towels, length: [0.1, 0.3], width: [0.1, 0.18], height: [0.1, 0.36], rests: standing on, affords: [wiping, drying hands, cleaning]}
pen: {is: item, also: [biro], length: [0.1, 0.17], width: [0.007, 0.03], height: [0.007, 0.16], flat: level, affords: [writing with]}
pencil: {is: item, length: [0.08, 0.2], width: [0.006, 0.02], height: [0.006, 0.19], flat: level, affords: [writing with, drawing with]}
marker: {is: pen, also: [highlighter], looks: marker pen, length: [0.1, 0.16], width: [0.01, 0.03], height: [0.01, 0.15], affords: [drawing with]}
eraser: {is: item, rarity: 2, length: [0.03, 0.16], width: [0.02, 0.07], height: [0.01, 0.05], affords: [erasing]}
stapler: {is: item, length: [0.09, 0.21], width: [0.03, 0.08], height: [0.04, 0.1], affords: [fastening papers]}
hole punch: {is: item, rarity: 2, length: [0.1, 0.3], width: [0.06, 0.14], height: [0.05, 0.14]}
tape: {is: item, also: [adhesive tape, tape dispenser, duct tape], looks: roll of tape, length: [0.05, 0.2], width: [0.02, 0.14], height: [0.01, 0.13], affords: [sticking things together]}
glue: {is: item, looks: bottle of glue, rarity: 2, length: [0.02, 0.08], width: [0.02, 0.06], height: [0.07, 0.19], affords: [sticking things together]}
ruler: {is: item, rarity: 2, length: [0.15, 1], width: [0.02, 0.05], height: [0.001, 0.01], flat: level, affords: [measuring]}
mouse pad: {is: item, also: [mousepad, desk mat], length: [0.19, 0.92], width: [0.16, 0.45], height: [0.001, 0.02], flat: level}
cable: {is: item, also: [cables, cord, wire, wires], looks: electric cable, rarity: 0, length: [0.08, 2.5], width: [0.01, 0.7], height: [0.003, 1.3], 'on': [surface, floor, wall], affords: [charging, plugging in]}
battery: {is: item, rarity: 2, length: [0.03, 0.2], width: [0.01, 0.12], height: [0.01, 0.12]}
circuit board: {is: item, rarity: 2, length: [0.04, 0.32], width: [0.03, 0.26], height: [0.003, 0.06], flat: level}
cd: {is: item, also: [dvd, disc], looks: compact disc, rarity: 2, length: [0.12, 0.6], width: [0.01, 0.2], height: [0.001, 0.2], flat: level}
keys: {is: item, also: [key], looks: bunch of keys, rarity: 2, length: [0.04, 0.14], width: [0.02, 0.09], height: [0.003, 0.1], affords: [unlocking]}
wallet: {is: item, rarity: 2, length: [0.09, 0.21], width: [0.07, 0.12], height: [0.01, 0.04], affords: [paying with]}
glasses: {is: item, also: [eyeglasses, sunglasses, spectacles], looks: eyeglasses, rarity: 2, length: [0.12, 0.17], width: [0.03, 0.16], height: [0.02, 0.06], affords: [wearing]}
watch: {is: item, also: [wristwatch], looks: wristwatch, rarity: 2, length: [0.04, 0.25], width: [0.02, 0.08], height: [0.01, 0.08], affords: [telling the time, wearing]}
shoe: {is: item, also: [shoes, sneakers, sneaker, trainers, footwear], rarity: 0, length: [0.15, 0.45], width: [0.07, 0.35], height: [0.05, 0.22], 'on': [floor, surface], rests: standing on, affords: [wearing, wearing on the feet]}
boots: {is: shoe, also: [boot], length: [0.22, 0.45], width: [0.09, 0.35], height: [0.14, 0.5]}
slippers: {is: shoe, also: [slipper, sandals, flip flops], length: [0.2, 0.38], width: [0.08, 0.3], height: [0.02, 0.12]}
helmet: {is: item, also: [hard hat], rarity: 2, length: [0.22, 0.36], width: [0.18, 0.28], height: [0.13, 0.28], affords: [wearing, protecting the head]}
umbrella: {is: item, length: [0.05, 1.3], width: [0.04, 1.1], height: [0.04, 1.2], affords: [keeping dry in the rain]}
hanger: {is: item, also: [clothes hanger, coat hanger], looks: clothes hanger, length: [0.3, 0.48], width: [0.005, 0.25], height: [0.01, 0.26], affords: [hanging clothes]}
soap: {is: item, also: [bar of soap], looks: bar of soap, length: [0.05, 0.11], width: [0.03, 0.08], height: [0.01, 0.05], affords: [washing hands]}
sponge: {is: item, length: [0.07, 0.16], width: [0.05, 0.11], height: [0.02, 0.07], affords: [cleaning, washing dishes, wiping]}
toothpaste: {is: item, length: [0.03, 0.21], width: [0.02, 0.06], height: [0.02, 0.2], affords: [brushing teeth]}
hairbrush: {is: item, also: [comb], rarity: 2, length: [0.12, 0.26], width: [0.03, 0.09], height: [0.005, 0.06], affords: [brushing hair]}
razor: {is: item, also: [shaver], rarity: 2, length: [0.03, 0.17], width: [0.02, 0.07], height: [0.01, 0.17], affords: [shaving]}
cosmetics: {is: item, also: [makeup, perfume, toiletries, deodorant], length: [0.03, 0.35], width: [0.02, 0.25], height: [0.03, 0.22], rests: standing on}
medicine: {is: item, also: [pills, pill bottle], rarity: 2, length: [0.03, 0.14], width: [0.03, 0.09], height: [0.02, 0.14], rests: standing on, affords: [treating an injury]}
toy: {is: item, also: [toys], length: [0.05, 1], width: [0.03, 0.7], height: [0.03, 1.1], affords: [playing with]}
stuffed animal: {is: toy, also: [plush toy, soft toy, cuddly toy], length: [0.1, 0.9], width: [0.08, 0.6], height: [0.1, 1]}
teddy bear: {is: stuffed animal, also: [teddy], length: [0.12, 0.75], width: [0.1, 0.55], height: [0.12, 0.95]}
doll: {is: toy, rarity: 2, length: [0.07, 0.55], width: [0.04, 0.28], height: [0.05, 0.6]}
toy car: {is: toy, rarity: 2, length: [0.05, 0.55], width: [0.03, 0.28], height: [0.02, 0.28]}
building blocks: {is: toy, also: [lego], looks: toy building blocks, rarity: 2, length: [0.04, 0.6], width: [0.03, 0.45], height: [0.02, 0.4]}
board game: {is: toy, also: [puzzle, chess set, chessboard], rarity: 2, length: [0.18, 0.6], width: [0.14, 0.52], height: [0.01, 0.12], affords: [playing games]}
ball: {is: toy, also: [sports ball, football, basketball, soccer ball], length: [0.04, 0.8], width: [0.04, 0.8], height: [0.04, 0.8]}
kitchenware: {is: item, also: [cookware], broad: true, 'on': [surface, wall]}
cutting board: {is: kitchenware, also: [chopping board], length: [0.22, 0.56], width: [0.01, 0.4], height: [0.01, 0.45], holds: top, flat: level, affords: [preparing food, cutting on]}
knife block: {is: kitchenware, rarity: 2, length: [0.1, 0.28], width: [0.08, 0.17], height: [0.2, 0.4], rests: standing on, affords: [cutting]}
colander: {is: kitchenware, also: [strainer, sieve], rarity: 2, length: [0.18, 0.4], width: [0.15, 0.3], height: [0.08, 0.18], rests: standing on, affords: [preparing food]}
baking tray: {is: kitchenware, also: [baking sheet, baking dish], rarity: 2, length: [0.26, 0.5], width: [0.18, 0.38], height: [0.01, 0.09], flat: level, affords: [baking]}
coaster: {is: kitchenware, looks: drink coaster, rarity: 2, length: [0.08, 0.12], width: [0.08, 0.12], height: [0.002, 0.02], flat: level}
utensil: {is: item, also: [utensils, cutlery, silverware], looks: kitchen utensil, length: [0.08, 0.4], width: [0.01, 0.2], height: [0.003, 0.35], flat: level}
fork: {is: utensil, length: [0.13, 0.23], width: [0.02, 0.04], height: [0.003, 0.04], affords: [eating with]}
spoon: {is: utensil, also: [ladle], length: [0.11, 0.35], width: [0.02, 0.1], height: [0.003, 0.08], affords: [eating with, stirring]}
knife: {is: utensil, length: [0.15, 0.38], width: [0.01, 0.06], height: [0.003, 0.04], affords: [cutting]}
spatula: {is: utensil, rarity: 2, length: [0.24, 0.38], width: [0.05, 0.11], height: [0.005, 0.35], affords: [cooking, stirring]}
chopsticks: {is: utensil, rarity: 2, length: [0.19, 0.28], width: [0.01, 0.05], height: [0.003, 0.02], affords: [eating with]}
tool: {is: item, also: [tools, hand tool], broad: true}
scissors: {is: tool, like: utensil, length: [0.1, 0.26], width: [0.04, 0.11], height: [0.005, 0.22], flat: level, affords: [cutting, cutting paper]}
toothbrush: {is: item, like: utensil, length: [0.02, 0.24], width: [0.01, 0.05], height: [0.01, 0.25], flat: level, affords: [brushing, brushing teeth]}
hammer: {is: tool, also: [mallet], rarity: 2, length: [0.24, 0.42], width: [0.08, 0.15], height: [0.02, 0.38], affords: [hammering nails, repairing]}
screwdriver: {is: tool, rarity: 2, length: [0.1, 0.32], width: [0.02, 0.04], height: [0.02, 0.28], affords: [turning screws, repairing]}
wrench: {is: tool, also: [spanner], rarity: 2, length: [0.11, 0.4], width: [0.02, 0.08], height: [0.005, 0.35], affords: [tightening bolts, repairing]}
pliers: {is: tool, rarity: 2, length: [0.13, 0.28], width: [0.04, 0.09], height: [0.01, 0.25], affords: [gripping, repairing]}
saw: {is: tool, also: [handsaw], looks: hand saw, rarity: 2, length: [0.28, 0.75], width: [0.08, 0.25], height: [0.01, 0.6], affords: [cutting]}
drill: {is: tool, also: [power drill], looks: power drill, rarity: 2, length: [0.16, 0.36], width: [0.06, 0.26], height: [0.06, 0.29], affords: [drilling, repairing]}
tape measure: {is: tool, also: [measuring tape], rarity: 2, length: [0.05, 0.1], width: [0.03, 0.09], height: [0.03, 0.09], affords: [measuring]}
soldering iron: {is: tool, rarity: 2, length: [0.15, 0.28], width: [0.02, 0.16], height: [0.02, 0.18], affords: [soldering, repairing]}
paintbrush: {is: tool, also: [brush], rarity: 2, length: [0.14, 0.32], width: [0.01, 0.11], height: [0.005, 0.28], affords: [painting]}
shovel: {is: tool, also: [spade, rake], rarity: 2, length: [0.15, 1.4], width: [0.05, 0.4], height: [0.05, 1.65], 'on': [floor, wall], affords: [digging]}
broom: {is: tool, length: [0.2, 0.55], width: [0.04, 0.35], height: [0.95, 1.55], 'on': [floor, wall], rests: standing on, affords: [cleaning, cleaning the floor, sweeping]}
mop: {is: tool, length: [0.14, 0.52], width: [0.08, 0.38], height: [1.05, 1.6], 'on': [floor, wall], rests: standing on, affords: [cleaning, cleaning the floor]}
dustpan: {is: tool, rarity: 2, length: [0.2, 0.38], width: [0.18, 0.3], height: [0.04, 0.95], 'on': [floor, surface, wall], affords: [cleaning, sweeping]}
toilet brush: {is: tool, length: [0.08, 0.15], width: [0.08, 0.15], height: [0.32, 0.5], 'on': [floor, wall], rests: standing on, affords: [cleaning]}
plunger: {is: tool, rarity: 2, length: [0.11, 0.17], width: [0.11, 0.17], height: [0.38, 0.62], 'on': [floor], rests: standing on, affords: [unblocking a drain]}
hose: {is: item, also: [garden hose], rarity: 2, length: [0.25, 1.5], width: [0.1, 0.7], height: [0.03, 0.9], 'on': [floor, wall], affords: [watering plants]}
plank: {is: item, also: [lumber, timber, plywood], looks: wooden plank, rarity: 2, length: [0.15, 3], width: [0.02, 1.25], height: [0.01, 2.6], 'on': [floor, surface]}
tire: {is: item, also: [tyre, wheel], rarity: 2, length: [0.5, 0.85], width: [0.15, 0.8], height: [0.15, 0.85], 'on': [floor]}
food: {is: item, also: [groceries], length: [0.04, 0.45], width: [0.03, 0.35], height: [0.01, 0.35], affords: [eating]}
fruit: {is: food, length: [0.04, 0.4], width: [0.04, 0.32], height: [0.03, 0.25]}
apple: {is: fruit, length: [0.04, 0.13], width: [0.04, 0.11], height: [0.04, 0.11]}
orange: {is: fruit, looks: orange fruit, length: [0.04, 0.13], width: [0.04, 0.11], height: [0.04, 0.11]}
lemon: {is: fruit, also: [lime], rarity: 2, length: [0.05, 0.1], width: [0.04, 0.07], height: [0.04, 0.07]}
banana: {is: fruit, length: [0.08, 0.3], width: [0.03, 0.2], height: [0.03, 0.14]}
vegetable: {is: food, also: [vegetables], includes: [potato, onion, lettuce], rarity: 2, length: [0.04, 0.38], width: [0.03, 0.25], height: [0.03, 0.2]}
tomato: {is: vegetable, rarity: 2, length: [0.04, 0.1], width: [0.04, 0.1], height: [0.03, 0.09]}
broccoli: {is: vegetable, rarity: 2, length: [0.08, 0.22], width: [0.07, 0.17], height: [0.06, 0.16]}
carrot: {is: vegetable, rarity: 2, length: [0.1, 0.28], width: [0.02, 0.08], height: [0.02, 0.06]}
bread: {is: food, also: [loaf], length: [0.1, 0.55], width: [0.07, 0.2], height: [0.05, 0.16]}
sandwich: {is: food, includes: [hot dog, burger], rarity: 2, length: [0.09, 0.28], width: [0.05, 0.15], height: [0.03, 0.11]}
pizza: {is: food, rarity: 2, length: [0.15, 0.45], width: [0.1, 0.45], height: [0.01, 0.05]}
cake: {is: food, includes: [donut, pastry, muffin], rarity: 2, length: [0.06, 0.36], width: [0.06, 0.32], height: [0.03, 0.2]}
egg: {is: food, also: [eggs], rarity: 2, length: [0.04, 0.3], width: [0.04, 0.16], height: [0.04, 0.08]}
snack: {is: food, also: [chips, crisps, candy, cookies, sweets], looks: packet of snacks, length: [0.06, 0.35], width: [0.03, 0.25], height: [0.01, 0.32]}
cereal box: {is: food, also: [cereal], rarity: 2, length: [0.17, 0.28], width: [0.05, 0.11], height: [0.23, 0.36], rests: standing on}
milk carton: {is: food, also: [milk, juice carton, juice], rarity: 2, length: [0.06, 0.16], width: [0.06, 0.16], height: [0.13, 0.28], rests: standing on, affords: [drinking from, pouring from]}
sports gear: {is: item, also: [sports equipment], includes: [frisbee, kite, baseball glove], looks: sports equipment, rarity: 2, length: [0.2, 2.2], width: [0.03, 0.7], height: [0.02, 2.2], affords: [playing sports]}
skateboard: {is: sports gear, rarity: 2, length: [0.19, 1.05], width: [0.1, 0.26], height: [0.09, 1.05], affords: [riding]}
skis: {is: sports gear, includes: [snowboard, surfboard], rarity: 2, length: [0.12, 2.2], width: [0.05, 0.6], height: [0.04, 2.2]}
racket: {is: sports gear, also: [tennis racket], looks: tennis racket, rarity: 2, length: [0.24, 0.72], width: [0.03, 0.32], height: [0.02, 0.72]}
baseball bat: {is: sports gear, rarity: 2, length: [0.06, 0.88], width: [0.05, 0.09], height: [0.05, 0.88]}
dumbbell: {is: sports gear, also: [weights, kettlebell], rarity: 2, length: [0.15, 0.48], width: [0.07, 0.24], height: [0.07, 0.3], 'on': [floor, surface], affords: [exercising]}

# Outdoors
vehicle: {is: object, includes: [airplane, aeroplane, train, boat, bus, truck], broad: true, length: [3, 80], width: [1.5, 60], height: [1.2, 12], 'on': [floor], affords: [riding]}
car: {is: vehicle, rarity: 2, length: [2.4, 6.5], width: [1.45, 2.15], height: [1.1, 2.4]}
bicycle: {is: vehicle, also: [bike], length: [1, 2.1], width: [0.3, 0.75], height: [0.6, 1.3], 'on': [floor, wall]}
scooter: {is: vehicle, looks: kick scooter, rarity: 2, length: [0.65, 1.25], width: [0.3, 0.58], height: [0.75, 1.3]}
motorcycle: {is: vehicle, also: [motorbike], rarity: 2, length: [1.4, 2.6], width: [0.6, 1.05], height: [0.8, 1.6]}
forklift: {is: vehicle, rarity: 2, length: [2, 3.8], width: [0.9, 1.5], height: [1.9, 2.6], affords: [transporting things]}
street furniture: {is: object, includes: [fire hydrant, parking meter, traffic light, stop sign, street sign], broad: true, length: [0.3, 1.5], width: [0.05, 1], height: [0.6, 4]}

# Creatures
creature: {is: object, broad: true, moves: true}
person: {is: creature, also: [people, human, pedestrian, man, woman, child, boy, girl, kid, baby, adult, guy, lady, someone, somebody, worker], rarity: 0, length: [0.15, 2.2], width: [0.15, 1], height: [0.3, 2.3], 'on': [floor, surface]}
animal: {is: creature, also: [pet], includes: [horse, sheep, cow, elephant, bear, zebra, giraffe], rarity: 2, length: [0.1, 3], width: [0.05, 1.5], height: [0.1, 3]}
cat: {is: animal, also: [kitten], rarity: 2, length: [0.25, 0.75], width: [0.12, 0.4], height: [0.12, 0.45]}
dog: {is: animal, also: [puppy], rarity: 2, length: [0.3, 1.35], width: [0.15, 0.65], height: [0.18, 0.95]}
bird: {is: animal, rarity: 2, length: [0.08, 0.55], width: [0.04, 0.28], height: [0.08, 0.45]}
